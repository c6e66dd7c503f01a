"""The scanner's limits, sums of mu-maps, the first image and binned times give the right image."""

import os
import signal
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from formats import (
    MM_PER_PS,
    as_events,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import load, positions, reconstruct, refusal, report, voxels, words
from reference import Grid, assert_agrees, expected
from scenes import cylinder, emit, ring, write_mu

GRID = Grid()
ENDS = small_ends(3000)
SMALL = "scan.npy --scanner ring.npy " + GRID.options()
SAVE = "--save-sensitivity s.nii"


@pytest.fixture(autouse=True)
def inputs(empty_folder):
    np.save("scan.npy", ENDS)
    np.save("ring.npy", small_ring())
    np.save("b.npy", np.full(len(ENDS), 0.01))


def test_a_cylinder_is_flat_with_the_scanner_s_axial_limit():
    np.save("ring.npy", ring())
    np.save("scan.npy", emit(cylinder(length=128), 200_000, max_ring_difference=10)[0])
    command = "scan.npy --scanner ring.npy --size 14x14x8 --voxel 16 --projector siddon "
    command += "--sensitivity-pairs 2000000 --iterations 5"

    def profile(image):
        inside = np.hypot(*positions("image.nii")[:, :, 0, :2].T).T < 72
        return image[inside].mean(0) / image[inside].mean()

    # An end plane has 9,000 events within that radius: 1% of noise, and three times that is allowed.
    assert_allclose(profile(reconstruct(command, "--max-axial-difference 40")), 1, atol=0.03)
    uncorrected = profile(reconstruct(command))
    assert uncorrected[0] > 2 * uncorrected[3]


def test_the_limits_on_pairs_agree_with_the_reference():
    reconstruct(SMALL, "--max-axial-difference 22 --min-angle 135 --fov-radius 30", SAVE)
    limits = {"axial_limit": 22, "min_angle": np.radians(134.9), "fov_radius": 30}
    wanted = expected(as_events(ENDS), GRID, crystals=small_ring(), **limits)[0]
    assert_agrees(voxels("s.nii"), wanted)


def test_mu_maps_on_different_grids_give_the_image_of_their_sum():
    body, affine = write_mu("body.nii", radius=25, size=(12, 12, 8), voxel=5)
    bed = np.zeros_like(body)
    bed[2:11, 0:2] = 0.2
    nibabel.save(nibabel.Nifti1Image(body + bed, affine), "sum.nii")
    cropped = nibabel.Nifti1Image(bed, affine).slicer[1:, :3]
    nibabel.save(cropped.as_reoriented([[0, -1], [2, 1], [1, 1]]), "bed.hdr")
    assert load("body.nii").shape != cropped.shape
    command = SMALL + " --additive b.npy"
    both = reconstruct(command, "--mu-map body.nii --mu-map bed.hdr", ranks=2)
    assert_agrees(both, reconstruct(command, "--mu-map sum.nii"))


def test_a_matched_start_gives_the_same_image_at_any_scale_of_the_factors():
    options = "--additive b.npy --initial matched"
    image = reconstruct(SMALL, options, SAVE)
    np.save("m.npy", np.full(len(ENDS), 5e-8))
    nibabel.save(nibabel.Nifti1Image(5e-8 * voxels("s.nii"), GRID.affine()), "tiny.nii")
    scaled = reconstruct(SMALL, options, "--multiplicative m.npy --sensitivity tiny.nii", ranks=2)
    assert_agrees(5e-8 * scaled, image)

    # Starting at a level is starting at 1 with the factors and the sensitivity times that level.
    level = len(ENDS) / voxels("s.nii").sum()
    events = as_events(ENDS, 0, level, 0.01)
    assert_agrees(image, level * expected(events, GRID, sensitivity=level * voxels("s.nii"))[1])


@pytest.mark.parametrize("bin_size, sigma", [(143, 14.962), (-1, 13.623)])
def test_castor_s_bins_widen_the_time_of_flight(bin_size, sigma):
    times = 143 * np.random.default_rng(1).integers(-1, 2, len(ENDS))
    keys = {"TOF resolution (ps)": 214, "List TOF quantization bin size (ps)": bin_size}
    write_castor("scan", small_pairs(len(ENDS)), {"Duration (s)": 1, **keys}, tof=times)
    image = reconstruct("scan.Cdh --scanner ring.npy --sensitivity none", GRID.options())
    fwhm = report()["tof_fwhm"]
    assert fwhm * MM_PER_PS / 2.35482 == pytest.approx(sigma, abs=1e-3)
    assert_agrees(image, expected(as_events(ENDS, MM_PER_PS * times), GRID, tof_fwhm=fwhm)[1])


def test_a_checkpoint_belongs_to_its_limits_its_maps_and_its_first_image():
    write_mu("a.nii", size=(4, 4, 4))
    write_mu("b.nii", size=(5, 5, 5))
    options = ["--initial matched", "--max-axial-difference 22", "--min-angle 90", "--mu-map a.nii"]
    command = [SMALL, *options, "--mu-map b.nii"]
    unbroken = reconstruct(*command)

    def stop_at_once():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.kill(os.getpid(), signal.SIGUSR1)

    saving = "--checkpoint state -o image.nii"
    subprocess.run(
        words(["skelter-osem", *command, saving]), preexec_fn=stop_at_once, timeout=600, check=False
    )
    assert Path("state").exists()
    for option in options:
        assert " other " in refusal(*(part for part in command if part != option), saving)
    assert_array_equal(reconstruct(*command, "--checkpoint state"), unbroken)
