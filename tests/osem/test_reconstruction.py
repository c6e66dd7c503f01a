"""From files to an image: against the reference, on any number of ranks, and known answers."""

import os
import re
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import pytest
from formats import (
    MM_PER_PS,
    MMR_PROMPT,
    MMR_TIME,
    as_events,
    mmr_ends,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
    write_hscan,
    write_mmr,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import (
    HELPERS,
    brightest,
    load,
    osem,
    positions,
    reconstruct,
    report,
    run,
    voxels,
)
from reference import Grid, assert_agrees, expected

GRID = Grid()
COUNT = 20_003
ENDS = small_ends(COUNT)
TOF, FACTORS, RANDOMS = np.random.default_rng(3).uniform([-20, 0.5, 0], [20, 2, 0.1], (COUNT, 3)).T

# Out to the nearest side face of GRID.
FOV_RADIUS = 15 * 4.3 / 2 - 1.1

EVERYTHING = (
    "pairs.npy --scanner ring.npy --subsets 3 --iterations 2 --tof t.npy --tof-fwhm 200 "
    "--additive b.npy --mu-map mu.nii.gz --psf 5 --post-filter 4 " + GRID.options()
)


@pytest.fixture(autouse=True)
def inputs(empty_folder):
    np.save("scan.npy", ENDS)
    np.save("pairs.npy", small_pairs(COUNT))
    np.save("ring.npy", small_ring())
    np.save("t.npy", TOF)
    np.save("m.npy", FACTORS)
    np.save("b.npy", RANDOMS)
    mu = np.random.default_rng(4).uniform(0, 0.3, (7, 8, 5))
    affine = np.array([[-7.7, 0, 0, 27.3], [0, 6.1, 0, -17.2], [0, 0, 7.3, -13.1], [0, 0, 0, 1]])
    nibabel.Nifti1Image(mu, affine, dtype=np.int16).to_filename("mu.nii.gz")


@pytest.mark.parametrize(
    "projector, tuning", [("joseph", "auto"), ("siddon", "auto"), ("joseph", "gpu")]
)
def test_every_correction_agrees_with_the_reference(projector, tuning, monkeypatch):
    monkeypatch.setenv("SKL_TUNING", tuning)
    image = reconstruct(EVERYTHING, "--save-sensitivity s.nii --projector", projector, ranks=2)
    sensitivity, wanted = expected(
        as_events(ENDS, TOF, 1, RANDOMS),
        GRID,
        subsets=3,
        iterations=2,
        tof_fwhm=200,
        psf=5,
        post_filter=4,
        siddon=projector == "siddon",
        crystals=small_ring(),
        fov_radius=FOV_RADIUS,
        mu_map=load("mu.nii.gz"),
    )
    assert_agrees(voxels("s.nii"), sensitivity)
    assert_agrees(image, wanted)


@pytest.mark.parametrize("projector", ["joseph", "siddon"])
def test_a_given_sensitivity_with_flipped_and_swapped_axes(projector):
    sensitivity = np.random.default_rng(5).uniform(1e8, 2e8, GRID.size).astype(np.float32)
    sensitivity[3:6, 4, 2:7] = 0
    given = nibabel.Nifti1Image(sensitivity, GRID.affine())
    given.as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename("s.nii")
    options = "--sensitivity s.nii --multiplicative m.npy --subsets 4 --fov-radius 27 --projector"
    image = reconstruct("scan.npy", GRID.options(), options, projector)
    wanted = expected(
        as_events(ENDS, 0, FACTORS),
        GRID,
        subsets=4,
        siddon=projector == "siddon",
        sensitivity=sensitivity,
        fov_radius=27,
    )[1]
    assert_agrees(image, wanted)
    assert not image[sensitivity == 0].any()


def test_castor_with_its_corrections_limits_and_calibration():
    write_hscan("RING", small_ring(), keys={"min angle difference": 135})
    keys = {"Calibration factor": 3e4, "Maximum axial difference mm": 22}
    times = np.arange(COUNT) * 10_000 // COUNT
    write_castor(
        "scan", small_pairs(COUNT), keys, times, attenuation=FACTORS, scatter=RANDOMS, tof=TOF
    )
    image = reconstruct("scan.Cdh --mu-map mu.nii.gz --frame 6:99", GRID.options())
    events = as_events(ENDS, MM_PER_PS * TOF, 1 / FACTORS, 4 * RANDOMS)[times >= 6000]
    wanted = expected(
        events,
        GRID,
        tof_fwhm=200,
        crystals=small_ring(),
        axial_limit=22,
        fov_radius=FOV_RADIUS,
        min_angle=np.radians(134.9),
        mu_map=load("mu.nii.gz"),
        mu_in_events=True,
    )[1]
    assert_agrees(image, wanted * 3e4 / 4)


def test_the_files_are_the_same_on_any_ranks_and_devices():
    def outputs(options="", **job):
        names = "-o image.nii.gz --save-sensitivity s.nii --png views.png --report report.json"
        osem(EVERYTHING, "--sensitivity-pairs 30000", names, options, **job)
        return [Path(name).read_bytes() for name in ("image.nii.gz", "s.nii", "views.png")]

    alone = outputs()
    for ranks, devices in (1, "2"), (2, "1"), (4, "1"), (3, "2,1,1"):
        assert outputs(ranks=ranks, devices=devices) == alone
    owners = [device["rank"] for device in report()["devices"]]
    on_cpus = report()["devices"][0]["type"] == "cpu"  # only their number can be chosen
    assert owners == [0, 0, 1, 2] if on_cpus else set(owners) == {0, 1, 2}
    assert not report()["streamed"]
    assert outputs("--event-memory 1", ranks=2) == alone
    assert report()["streamed"]


# Streaming adds one collective to agree on the replay, and three for each chunk: to agree that it
# was read, to count its prompts, and to look for a bad one. A device's least part has 4096 events.
STREAMING_COLLECTIVES = 1 + 3 * -(-COUNT // (3 * 4096))


@pytest.mark.parametrize(
    "options, more", [("", 0), ("--psf 6", 0), ("--event-memory 1", STREAMING_COLLECTIVES)]
)
def test_an_update_makes_four_collectives_at_most_and_one_image_on_any_transport(options, more):
    def run_on(transport, iterations):
        profiling = HELPERS.parent / "exchange/.libs/libprofiling.so"
        done = run(
            f"launch -n 3 SKL_TRANSPORT={transport} SKELTER_TEST_PRINT_COLLECTIVES=1",
            f"LD_PRELOAD={profiling} skelter-osem scan.npy --sensitivity none --subsets 4",
            f"--iterations {iterations} -o {transport}.nii {GRID.options()} {options}",
        )
        return max(map(int, re.findall(r"collectives: (\d+)", done.stderr)))

    # Two more iterations are eight more updates. Only MPI's transport merges by collectives.
    before = run_on("mpi", 1)
    assert run_on("mpi", 3) - before == 8 * (4 + more)
    if options == "--psf 6":
        for transport in "peer", "host":
            assert run_on(transport, 3) < before + 8 * 2
            assert Path(f"{transport}.nii").read_bytes() == Path("mpi.nii").read_bytes()


def test_a_saved_sensitivity_gives_the_same_image():
    image = reconstruct(EVERYTHING, "--save-sensitivity s.nii.gz")
    assert_array_equal(reconstruct(EVERYTHING, "--sensitivity s.nii.gz"), image)


def test_ranks_share_a_text():
    np.savetxt("scan.csv", ENDS, delimiter=",", header="x1,y1,z1,x2,y2,z2", comments="")
    options = "--sensitivity none --subsets 3 --iterations 1 " + GRID.options()
    assert_array_equal(reconstruct("scan.csv", options, ranks=3), reconstruct("scan.npy", options))


def test_ranks_share_a_frame_that_lies_in_one_rank_s_part():
    words = np.zeros(1_000_000, np.int64)
    offsets = 344 * np.arange(20_000) + 172 + np.arange(20_000) % 9
    words[::50] = offsets | MMR_PROMPT
    words[[200_001, 700_001]] = MMR_TIME | 50, MMR_TIME | 150
    words[1] = MMR_TIME
    words[850_001] = MMR_TIME | 200
    write_mmr("scan.l", words)
    grid = Grid((9, 9, 9), (7.1, 7.1, 30.1))
    image = reconstruct("scan.l --frame 0.1:0.2 --sensitivity none", grid.options(), ranks=4)
    assert_agrees(image, expected(as_events(mmr_ends(offsets[14_001:17_001])), grid)[1])
    skipped = {"delayed": 979_996, "outside_frame": 17_000}
    assert report()["events"] == {"read": 999_996, "used": 3000, "skipped": skipped}


@pytest.mark.parametrize("count, subsets", [(103, 10), (3, 3)])
def test_each_of_a_few_events_is_used_once(count, subsets):
    ends = lines_through([0, 0, 0], count)
    np.save("scan.npy", ends)
    options = "--sensitivity none --subsets 10 --iterations 1 -o image.nii --report report.json"
    done = osem("scan.npy", GRID.options(), options, ranks=4)
    assert done.stderr.count("sparse") == 1
    assert report()["subsets"] == subsets
    image = voxels("image.nii")
    assert_agrees(image, expected(as_events(ends), GRID, subsets=subsets, iterations=1)[1])
    assert image.sum() == pytest.approx(subsets * (count // subsets), rel=1e-5)


def test_events_that_miss_or_have_no_length_count_but_add_nothing():
    ends = np.vstack([[[1, 1, 1, 1, 1, 1], [500, 0, 0, 500, 9, 0]], ENDS[:3]])
    np.save("scan.npy", ends)
    image = reconstruct("scan.npy --scanner ring.npy --save-sensitivity s.nii", GRID.options())
    assert report()["events"]["used"] == 5
    assert np.isfinite(image).all() and (voxels("s.nii") == 0).any()
    assert (image * voxels("s.nii")).sum() == pytest.approx(3, rel=1e-5)


def lines_through(point, count):
    directions = np.random.default_rng(6).normal(size=(count, 3))
    directions *= 100 / np.linalg.norm(directions, axis=1, keepdims=True)
    return np.float32(np.hstack([point - directions, point + directions]))


def test_a_point_lands_at_its_place_through_the_affine_and_in_the_views():
    np.save("scan.npy", lines_through([10, 20, 30], 500))
    grid = Grid((11, 20, 9), (2, 2, 5), (14, 9, 20))
    reconstruct("scan.npy --sensitivity none --png views.png", grid.options())
    assert_allclose(brightest("image.nii"), [10, 20, 30], atol=1.01)
    header = load("image.nii").header
    for affine, code in header.get_sform(coded=True), header.get_qform(coded=True):
        assert_allclose(affine, grid.affine())
        assert code == 1
    assert header.get_xyzt_units()[0] == "mm" and header.get_data_dtype() == np.float32

    # 9 pixels a mm, margins of 8, and the second axis up.
    views = np.array(PIL.Image.open("views.png"))
    assert views.shape == (45 * 9 + 16, (22 + 22 + 40) * 9 + 32)
    assert views[8 + int(9 * (42.5 - 30)), 16 + 9 * (22 + 10 - 3)] > 200
    assert (views > 128).sum() == 18 * 18 + 2 * 18 * 45


def test_an_off_centre_flipped_mu_map_shades_its_own_place():
    affine = np.array([[-5, 0, 0, 35], [0, 5, 0, 10], [0, 0, 5, 0], [0, 0, 0, 1.0]])
    mu = np.zeros((6, 3, 3))
    mu[4, 0, 1] = 5
    nibabel.Nifti1Image(mu, affine).to_filename("mu.nii")
    options = "scan.npy --scanner ring.npy --size 13x13x7 --voxel 5 --center 0,0,0 --iterations 1"
    reconstruct(options, "--save-sensitivity clear.nii")
    reconstruct(options, "--save-sensitivity shaded.nii --mu-map mu.nii")
    loss = (voxels("clear.nii") - voxels("shaded.nii")) / (voxels("clear.nii") + 1)
    assert_array_equal(positions("clear.nii").reshape(-1, 3)[loss.argmax()], [15, 10, 5])


def test_swapped_ends_with_flipped_time_of_flight_give_the_same_image():
    along_axes = np.vstack([np.eye(3), -np.eye(3)]) * 90
    ends = np.tile(np.hstack([1.3 - along_axes, 1.3 + along_axes]), (9, 1))
    np.save("scan.npy", ends)
    np.save("swapped.npy", np.roll(ends, 3, axis=1))
    np.save("t.npy", np.linspace(2, 12, len(ends)))
    options = "--sensitivity none --tof t.npy --tof-fwhm 100 " + GRID.options()
    image = reconstruct("scan.npy", options)
    assert_agrees(reconstruct("swapped.npy --tof-flip", options), image)
    assert image.sum() == pytest.approx(len(ends), rel=1e-5)


def test_the_default_grid_fills_the_scanner():
    reconstruct("pairs.npy --scanner ring.npy --iterations 1")
    assert (report()["size"], report()["voxel"]) == ([49, 49, 15], [2.51] * 3)
    assert report()["fov_radius"] == pytest.approx(60, abs=1e-4)
    assert report()["sensitivity_pairs"] == 384 * 383 // 2


def test_more_than_2_to_the_31_events_are_counted():
    delayed = 2**31 + 7
    # Holes are read several times faster from memory than through a disk's page cache.
    folder = "/dev/shm" if os.access("/dev/shm", os.W_OK) else "."
    with tempfile.NamedTemporaryFile(suffix=".l", dir=folder) as file:
        file.write(np.array([MMR_TIME], "<u4").data)
        file.seek(4 + 4 * delayed)
        file.write(
            np.array([MMR_TIME | 50, MMR_PROMPT, MMR_TIME | 150, MMR_PROMPT | 172], "<u4").data
        )
        file.flush()
        reconstruct(Path(file.name), "--frame 0.1:0.2 --sensitivity none --size 4x4x4", ranks=2)
    skipped = {"delayed": delayed, "outside_frame": 1}
    assert report()["events"] == {"read": delayed + 2, "used": 1, "skipped": skipped}
