"""Simulated phantoms come out as they went in, with the corrections that they need."""

from pathlib import Path

import numpy as np
import pytest
from programs import positions, reconstruct, run, voxels

GRID = "--size 28x28x16 --voxel 8"
SCAN = "scan.npy --subsets 4 " + GRID
SIMULATE = "skelter-simulate -o scan.npy --save-scanner ring.npy --truth truth.nii " + GRID


def radial_profile(image):
    """The means of four shells of the cylinder's inside, over the mean of all."""
    place = positions("truth.nii")
    radius = np.where(abs(place[..., 2]) < 36, np.hypot(place[..., 0], place[..., 1]), np.inf)
    edges = [0, 30, 48, 62, 74]
    means = np.array([image[(a <= radius) & (radius < b)].mean() for a, b in zip(edges, edges[1:])])
    return means / means.mean()


def test_an_attenuating_cylinder_is_flat_with_the_mu_map_and_cupped_without():
    run(SIMULATE, "--phantom cylinder --events 300000 --mu-map mu.nii")
    options = "--scanner ring.npy --sensitivity-pairs 2000000"
    assert abs(radial_profile(reconstruct(SCAN, options, "--mu-map mu.nii")) - 1).max() < 0.03
    cupped = radial_profile(reconstruct(SCAN, options))
    assert (np.diff(cupped) > 0).all() and cupped[0] < 0.75 * cupped[-1]


def contrasts(image):
    """Of the hot and the cold spheres, as shares of the true ones."""
    truth = voxels("truth.nii")
    place = positions("truth.nii")
    inside = (np.hypot(place[..., 0], place[..., 1]) < 78) & (abs(place[..., 2]) < 36)
    background = image[inside & (truth == 1)].mean()
    spheres = [truth > 3.5, inside & (truth < 0.1)]
    return np.array([(image[s].mean() / background - 1) / (truth[s].mean() - 1) for s in spheres])


def test_contrast_rises_with_iterations_and_sooner_with_time_of_flight():
    run(SIMULATE, "--events 300000 --tof t.npy --tof-fwhm 300")
    computed = "--scanner ring.npy --sensitivity-pairs 2000000 --save-sensitivity s.nii"
    first = contrasts(reconstruct(SCAN, computed, "--iterations 1"))
    second, sixth, timed = (
        contrasts(reconstruct(SCAN, "--sensitivity s.nii", options))
        for options in [
            "--iterations 2",
            "--iterations 6",
            "--iterations 1 --tof t.npy --tof-fwhm 300",
        ]
    )
    assert (first + 0.05 < second).all() and (second + 0.05 < sixth).all()
    assert sixth[0] == pytest.approx(1, abs=0.2) and 0.65 < sixth[1] < 1, "cold spheres lag"
    assert (timed > first + 0.1).all()


def test_the_additive_term_removes_the_randoms():
    run(SIMULATE, "--phantom cylinder --events 400000 --randoms 0.6 --additive b.npy")
    computed = "--scanner ring.npy --sensitivity-pairs 2000000 --save-sensitivity s.nii"
    raw = reconstruct(SCAN, computed)
    image = reconstruct(SCAN, "--sensitivity s.nii --additive b.npy --iterations 5")
    place = positions("truth.nii")
    near = (np.hypot(place[..., 0], place[..., 1]) < 98) & (abs(place[..., 2]) < 56)
    trues = 0.4 * 400_000
    assert (image * voxels("s.nii"))[near].sum() == pytest.approx(trues, rel=0.05)
    assert (raw * voxels("s.nii"))[near].sum() > 1.2 * trues
    assert abs(radial_profile(image) - 1).max() < 0.03


def test_the_reference_workload_has_its_ring_and_cylinder_and_follows_the_seed():
    command = "skelter-simulate --phantom reference --events 20000 --tof t.npy --tof-fwhm 1 -o"
    run(command, "scan.npy")
    ends = np.load("scan.npy").reshape(-1, 2, 3)
    assert ends.shape[0] == 20000 and np.allclose(np.hypot(ends[..., 0], ends[..., 1]), 400)
    assert 275 < abs(ends[..., 2]).max() < 280
    step = ends[:, 1] - ends[:, 0]
    points = ends.mean(1) + step * (np.load("t.npy") / np.linalg.norm(step, axis=1))[:, None]
    assert np.hypot(points[:, 0], points[:, 1]).max() == pytest.approx(120, abs=3)
    assert abs(points[:, 2]).max() == pytest.approx(250, abs=3)

    run("launch -n 2", command, "again.npy")
    run(command, "other.npy --seed 2")
    scan, again, other = (Path(f"{name}.npy").read_bytes() for name in ("scan", "again", "other"))
    assert scan == again != other
