"""Normalisation, randoms and scatter in skelter-osem. test_physics.py has their effect on images."""

import json
from pathlib import Path

import numpy as np
import pytest
from formats import (
    MMR_PROMPT,
    as_events,
    mmr_ends,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
    write_hscan,
    write_keys,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import osem, real_data, reconstruct, refusal, report, voxels
from reference import Grid, assert_agrees, expected
from scenes import write_mu
from timed import SCAN, write_scan

RING = small_ring()
ALL_PAIRS = np.transpose(np.tril_indices(len(RING), -1))
FROM_ONE = "--initial one --fov-radius 1000"


def back_project(pairs, factors):
    """One update of an image of almost 0, whose additive terms are 1, multiplies it by this."""
    faint = 1e-12
    events = as_events(RING[pairs].reshape(-1, 6), multiplicative=faint * factors, additive=1)
    return expected(events, Grid(), iterations=1)[1] / faint


def solid_angle(pairs):
    line = RING[pairs[:, 0]].astype(float) - RING[pairs[:, 1]]
    return np.cos(np.arctan2(line[:, 2], np.hypot(line[:, 0], line[:, 1]))) ** 4


def test_efficiencies_and_solid_angle_enter_the_events_and_the_sensitivity():
    efficiencies = np.random.default_rng(1).uniform(0.5, 1.5, len(RING))
    pairs, additive = small_pairs(4000), np.random.default_rng(2).uniform(0, 0.1, 4000)
    for name, array in {
        "e": efficiencies.reshape(8, -1),
        "p": pairs,
        "b": additive,
        "r": RING,
    }.items():
        np.save(name, array)
    options = "p.npy --scanner r.npy --additive b.npy --normalisation e.npy --solid-angle"
    image = reconstruct(options, Grid().options(), FROM_ONE, "--save-sensitivity s.nii", ranks=2)

    def factors(of):
        return efficiencies[of].prod(1) * solid_angle(of)

    sensitivity = back_project(ALL_PAIRS, factors(ALL_PAIRS))
    assert_agrees(voxels("s.nii"), sensitivity)
    events = as_events(small_ends(4000), multiplicative=factors(pairs), additive=additive)
    assert_agrees(image, expected(events, Grid(), sensitivity=sensitivity)[1])
    made = json.loads(Path("image.json").read_text())
    assert made["Corrections"] == ["normalisation", "solid angle", "given additive terms"]
    assert made["Units"] == "arbitrary" and "FrameDuration" not in made


def write_castor_normalisation(pairs, keys=None, **fields):
    pairs = pairs.reshape(len(pairs), -1, 2)
    kinds = {"attenuation": "<f4", "normalisation": "<f4", "lines": "<u2"}
    layout = [(name, kind) for name, kind in kinds.items() if name in fields]
    records = np.zeros(len(pairs), [*layout, ("pairs", "<u4", pairs.shape[1:])])
    for name, values in dict(fields, pairs=pairs).items():
        records[name] = values
    records.tofile("norm.Cdf")
    header = {
        "Data filename": "norm.Cdf",
        "Number of events": len(pairs),
        "Data mode": "normalization",
        "Maximum number of lines per event": pairs.shape[1],
        "Attenuation correction flag": int("attenuation" in fields),
        "Normalization correction flag": int("normalisation" in fields),
    }
    write_keys("norm.Cdh", {**header, **(keys or {})})


def test_a_castor_normalisation_lists_the_pairs_and_leaves_the_events_their_own_factors():
    random = np.random.default_rng(1)
    listed = random.permuted(ALL_PAIRS[random.random(len(ALL_PAIRS)) < 0.7][:40000], axis=1)
    attenuation, divisor = random.uniform(1, 3, (2, 20000))
    write_castor_normalisation(
        listed.reshape(-1, 2, 2), attenuation=attenuation, normalisation=divisor, lines=2
    )
    write_hscan("RING", RING)
    write_castor("scan", small_pairs(2000), attenuation=2, normalisation=4, randoms=1)
    options = f"scan.Cdh --normalisation norm.Cdh {Grid().options()} {FROM_ONE}"
    image = reconstruct(options, "--save-sensitivity s.nii")
    sensitivity = back_project(listed, np.repeat(0.5 / (attenuation * divisor), 2))
    assert_agrees(voxels("s.nii"), sensitivity)
    events = as_events(small_ends(2000), multiplicative=1 / 8, additive=10)
    assert_agrees(10 * image, expected(events, Grid(), sensitivity=sensitivity)[1])

    write_mu("air.nii", value=0, size=(2, 2, 2))
    reconstruct(options, "--save-sensitivity s.nii --mu-map air.nii")
    assert_agrees(voxels("s.nii"), back_project(listed, np.repeat(0.5 / divisor, 2)))


def test_the_real_mmr_scan_gets_stirs_randoms_and_its_normalisation():
    scan, header = real_data("mmr/small_listmode_file.l"), real_data("mmr_norm/norm.n.hdr")
    grid = "--size 9x9x4 --voxel 60 --iterations 1 --sensitivity-pairs 100000 --estimate-randoms"
    reconstruct(scan, grid, "--normalisation", header, "--save-additive b.npy", ranks=2)
    assert ["delayed events for each crystal" in text for text in report()["warnings"]].count(
        True
    ) == 1

    words = np.fromfile(scan, "<u4")
    ends = mmr_ends(words[words >> 30 == 1] - MMR_PROMPT).reshape(-1, 2, 3)
    rings = np.rint(ends[..., 2] / 4.0625 + 31.5).astype(int)
    detectors = np.rint(np.arctan2(ends[..., 0], -ends[..., 1]) * 252 / np.pi).astype(int) % 504
    singles = np.load(real_data("stir_results/singles.npy"))[rings, detectors]
    # STIR's singles are within 1e-5 of the formula's, and b has two of them and our own roundings.
    assert_allclose(np.load("b.npy"), singles.prod(1), rtol=3e-5)

    first = Path("image.nii").read_bytes()
    reconstruct(scan, grid, "--normalisation", header.with_suffix(""))
    assert Path("image.nii").read_bytes() == first


def fit_singles(delayed):
    """By Newton's method on the logarithms, where every two crystals may pair."""
    fans = np.bincount(delayed.ravel(), minlength=len(RING))
    x = fans / np.sqrt(fans.sum())
    for _ in range(8):
        means = np.outer(x, x) - np.diag(x * x)
        x *= np.exp(np.linalg.solve(means + np.diag(means.sum(1)), fans - means.sum(1)))
    return x


def test_randoms_are_fitted_to_the_scan_and_scaled_to_each_frame():
    prompts, delayed = write_scan()
    options = [SCAN, "--frames 2:2.9,0:1"]
    image = reconstruct(
        *options, "--estimate-randoms --save-additive b.npy", ranks=3, devices="2,1,1"
    )
    shares = sum(prompts.within(*f) * delayed.within(*f).mean() for f in [(0, 1), (2, 2.9)])
    assert_allclose(
        np.load("b.npy"), shares * fit_singles(delayed.pairs)[prompts.pairs].prod(1), 1e-4
    )
    assert [f["randoms"] for f in report()["frames"]] == [
        delayed.within(2, 2.9).sum(),
        delayed.within(0, 1).sum(),
    ]
    assert_array_equal(reconstruct(*options, "--additive b.npy"), image)
    assert_array_equal(reconstruct(*options, "--estimate-randoms --event-memory 20000"), image)
    assert report()["streamed"]


def test_randoms_are_spread_over_the_window_of_the_times_of_flight():
    prompts, delayed = write_scan()
    np.save("tof.npy", np.linspace(-150, 140, len(prompts.pairs)))
    reconstruct(SCAN, "--estimate-randoms --tof tof.npy --tof-fwhm 300 --save-additive b.npy")
    assert_allclose(300 * np.load("b.npy"), fit_singles(delayed.pairs)[prompts.pairs].prod(1), 1e-4)


def test_scatter_is_the_same_on_any_ranks():
    write_scan()
    write_mu("mu.nii", radius=9, size=(8, 8, 4), voxel=3.0)
    options = [SCAN, "--mu-map mu.nii --estimate-scatter --estimate-randoms"]
    first = reconstruct(*options, "--save-additive one.npy")
    assert report()["frames"][0]["scatter"] > 0
    assert any("times single scatter" in text for text in report()["warnings"])
    assert_array_equal(
        reconstruct(*options, "--save-additive b.npy", ranks=2, devices="2,1"), first
    )
    assert_array_equal(np.load("b.npy"), np.load("one.npy"))


# The ring is 35 mm long and 120 wide. Its steepest lines have a slope of 0.293, and the mean of
# 1 / cos^4 over the lines through its middle is 1.057.
@pytest.mark.parametrize(
    "options, warned",
    [("", True), ("--max-axial-difference 31", False), ("--solid-angle", False)],
)
def test_a_long_scanner_without_the_solid_angle_is_warned_of(options, warned):
    write_scan()
    reconstruct(SCAN, options)
    found = [text for text in report()["warnings"] if "--solid-angle" in text]
    assert ["about 6% along z" in text for text in found] == [True] * warned


def test_a_plain_run_writes_no_json_but_leaves_no_stale_one():
    write_scan()
    reconstruct(SCAN)
    assert not Path("image.json").exists()
    reconstruct(SCAN, "--solid-angle")
    reconstruct(SCAN)
    assert json.loads(Path("image.json").read_text())["Corrections"] == []


def test_the_json_gives_way_to_a_file_that_the_command_names():
    write_scan()
    errors = osem(SCAN, "--solid-angle -o image.nii.gz --report image.json").stderr
    assert "not written to image.json" in errors
    assert "seconds" in json.loads(Path("image.json").read_text())


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("--estimate-scatter", 2, "--estimate-scatter needs --mu-map"),
        ("--estimate-scatter --mu-map a --tof t --tof-fwhm 9", 2, "does not model time of flight"),
        ("--estimate-scatter --mu-map a --energy-window 0.43:0.61", 2, "does not hold 511 keV"),
        ("--energy-window 400:600", 2, "are for --estimate-scatter"),
        ("--normalisation short.npy", 1, "each of the scanner's 384 crystals"),
        ("--normalisation nan.npy", 1, "nan.npy: number 0 of the crystals' efficiencies is nan"),
        ("--normalisation norm.n", 1, "norm.n is an mMR's normalisation, and needs --scanner mmr"),
        ("--normalisation cut.n", 1, "cut.n has 100 bytes, but an mMR's normalisation has 323404"),
        ("--normalisation ring.txt", 1, "ring.txt is no normalisation"),
        ("--normalisation other.n.hdr", 1, '"originating system" is 1104'),
        ("--normalisation scan.Cdh", 1, '"Data mode" is list-mode'),
        ("--normalisation norm.Cdh", 1, "record 1 is bad: it joins crystals 384 and 0"),
        ("--normalisation nan.npy --save-additive nan.npy", 2, "would replace an input"),
        ("--estimate-scatter --mu-map far.nii", 1, "nothing inside the scanner"),
    ],
)
def test_a_bad_correction_is_refused(options, status, message):
    write_scan(300)
    np.save("short.npy", np.ones(383))
    np.save("nan.npy", np.full(384, np.nan))
    np.ones(80851, "f4").tofile("norm.n")
    Path("cut.n").write_bytes(bytes(100))
    Path("other.n.hdr").write_text("!INTERFILE:=\n!originating system:=1104\n")
    write_castor("scan", small_pairs(9))
    write_castor_normalisation(np.array([[1, 0], [384, 0]]))
    write_mu("far.nii", center=(0, 0, 900))
    assert message in refusal(SCAN, options, "-o image.nii", status=status)


def test_corrections_that_the_scan_cannot_have_are_refused_on_all_ranks():
    write_hscan("RING", RING)
    write_castor("scan", small_pairs(9), scatter=1)
    write_castor_normalisation(ALL_PAIRS[:9])
    np.save("ends.npy", small_ends(9))
    for options, message in [
        ("scan.Cdh --estimate-randoms", "the castor format of scan.Cdh has none"),
        ("scan.Cdh --estimate-scatter --mu-map mu.nii", "has its own scatter"),
        ("scan.Cdh --normalisation norm.Cdh --solid-angle", "holds it already"),
        ("ends.npy --scanner RING.hscan --normalisation norm.Cdh", "has only end points"),
    ]:
        assert message in refusal(options, Grid().options(), "-o image.nii", status=2, ranks=2)
