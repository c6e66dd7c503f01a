"""YRT-PET's scanners, and its list mode with the optional fields."""

import json
from pathlib import Path

import numpy as np
import pytest
from formats import (
    MM_PER_PS,
    YRT_SCANNER,
    as_events,
    small_pairs,
    small_ring,
    write_lmdat,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import dump, dump_refusal, reconstruct, report, voxels
from reference import Grid, assert_agrees, expected

PAIRS = small_pairs(400)
ENDS = small_ring()[PAIRS].reshape(-1, 6)
TIMES = np.linspace(2000, 5999, 400).round()
TOF = np.linspace(-150, 120, 400)
RANDOMS = np.linspace(1, 20, 400)


def write_scanner(crystals=None, **keys):
    if crystals is not None:
        np.hstack([crystals, crystals * [1, 1, 0]]).astype("<f4").tofile("ring.lut")
        keys = {"detCoord": "ring.lut", "detsPerRing": 48, "numRings": 4, **keys}
    entries = {**YRT_SCANNER, **keys}.items()
    Path("ring.json").write_text(json.dumps({k: v for k, v in entries if v is not None}))


def test_a_generated_scanner_has_flat_blocks_from_x_towards_y():
    write_scanner(detsPerRing=None, dets_per_ring=24)
    crystals = dump("crystals", "ring.json").reshape(2, 6, 8, 3, 3)
    assert_allclose(crystals[0, 0, 0], [[54, -9, -12.5], [54, 0, -12.5], [54, 9, -12.5]])
    assert_allclose(crystals[1, 4, 2], [[9, 62, 7.5], [0, 62, 7.5], [-9, 62, 7.5]], atol=1e-5)
    normals = dump("normals", "ring.json").reshape(crystals.shape)
    assert_allclose(normals[1, 3, 3], [[-(0.5**0.5), 0.5**0.5, 0]] * 3, atol=1e-6)


def test_the_table_is_beside_the_json_whatever_that_is_named():
    write_scanner(small_ring())
    Path("folder").mkdir()
    Path("ring.lut").rename("folder/ring.lut")
    Path("folder/ring").write_text(Path("ring.json").read_text(), "utf-8-sig")
    assert_array_equal(dump("crystals", "folder/ring"), small_ring())
    assert_allclose(dump("normals", "folder/ring"), small_ring() * [1, 1, 0] / 60, atol=1e-6)


def length_within_square(one, other, half_side):
    """Of the lines between points outside a prism around z."""
    step = other - one
    with np.errstate(divide="ignore"):
        faces = (np.array([-half_side, half_side])[:, None, None] - one[:, :2]) / step[:, :2]
    share = faces.max(0).min(1) - faces.min(0).max(1)
    return np.maximum(share, 0) * np.linalg.norm(step, axis=1)


@pytest.mark.parametrize(
    "options, ranks", [("", 2), ("--max-axial-difference 100 --min-angle 150", 1)]
)
def test_the_sensitivity_has_the_pairs_that_the_limits_allow(options, ranks):
    """Rings 1 and 2 are farther apart than 2 and 4, so no distance stands for 1 ring."""
    layer, ring, detector = np.unravel_index(np.arange(480), (2, 5, 48))
    crystals = np.tile(small_ring()[:48], (10, 1)) * (1 + layer[:, None] / 10)
    crystals[:, 2] = np.array([-12, -9, 3, 6, 9])[ring]
    write_scanner(crystals, numRings=5, maxRingDiff=1, minAngDiff=19)
    np.save("scan.npy", np.array([[0, 24]]))
    reconstruct(
        "scan.npy --scanner ring.json --size 1x1x1 --voxel 60 --projector siddon",
        f"--sensitivity-pairs all --save-sensitivity s.nii {options}",
        ranks=ranks,
    )
    one, other = np.triu_indices(480, 1)
    around = 24 - abs(abs(detector[one] - detector[other]) - 24)
    allowed = around >= 20 if options else (around >= 19) & (abs(ring[one] - ring[other]) <= 1)
    lengths = length_within_square(crystals[one[allowed]], crystals[other[allowed]], 30)
    assert voxels("s.nii").item() == pytest.approx(lengths.sum(), rel=1e-4)


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"numRings": None}, 'has no "numRings"'),
        ({"numRings": 2.5}, "not a whole number"),
        ({"scannerRadius": "50"}, "not a number"),
        ({"crystalDepth": 0}, "not above 0"),
        ({"detsPerBlock": 5}, "no multiple"),
        ({"minAngDiff": 13}, "from 1 to 12"),
        ({"detMask": "ring.mask"}, "--normalisation"),
        ({"detCoord": "ring.json"}, "but the 288 crystals"),
    ],
)
def test_wrong_scanners_are_refused(keys, cause):
    write_scanner(**keys)
    message = dump_refusal("crystals ring.json")
    assert "ring.json" in message and cause in message


def test_damaged_json_is_refused_with_its_line():
    Path("ring.json").write_text('{\n"numRings": 1,\n"numRings": 2}')
    assert "ring.json, line 3" in dump_refusal("crystals ring.json")


@pytest.mark.parametrize(
    "options, fields, tof, additive",
    [
        ("tof", [TOF], TOF, 0),
        ("randoms", [RANDOMS], 0, 4 * RANDOMS),
        ("tof,randoms", [TOF, RANDOMS], TOF, 4 * RANDOMS / (300 * MM_PER_PS)),
        ("tof,randoms --lmdat-window 900", [TOF, RANDOMS], TOF, 4 * RANDOMS / (900 * MM_PER_PS)),
    ],
    ids=["tof", "randoms", "both", "window"],
)
def test_the_fields_become_mm_and_counts(options, fields, tof, additive):
    write_scanner(small_ring())
    write_lmdat("scan.lmDat", TIMES, PAIRS, *fields)
    events = dump("events", "scan.lmDat --scanner ring.json --lmdat-fields", options)
    assert_allclose(events, as_events(ENDS, MM_PER_PS * tof, additive=additive), rtol=1e-6)
    assert "give --lmdat-fields tof" in dump_refusal("events scan.lmDat --scanner ring.json")


def test_a_frame_has_the_randoms_of_its_own_time_and_stays_in_counts():
    write_scanner(small_ring())
    write_lmdat("scan.lmDat", TIMES, PAIRS, TOF, RANDOMS)
    image = reconstruct(
        "scan.lmDat --scanner ring.json --lmdat-fields tof,randoms --tof-fwhm 200 --frame 3:4.5",
        "--sensitivity none --orientation HFS",
        Grid().options(),
        ranks=2,
    )
    events = as_events(ENDS, MM_PER_PS * TOF, additive=1.5 * RANDOMS / (300 * MM_PER_PS))
    events = events[(TIMES >= 3000) & (TIMES < 4500)]
    assert report()["events"]["used"] == len(events)
    assert any("right-handed" in warning for warning in report()["warnings"])
    assert_agrees(image, expected(events, Grid(), tof_fwhm=200)[1])


def test_fields_that_cannot_be_used_are_refused():
    write_lmdat("scan.lmDat", 0 * TIMES, PAIRS, RANDOMS)
    assert "length is unknown" in dump_refusal("events scan.lmDat --lmdat-fields randoms")
    np.save("scan.npy", ENDS)
    assert "is for YRT-PET" in dump_refusal("events scan.npy --lmdat-fields tof")
