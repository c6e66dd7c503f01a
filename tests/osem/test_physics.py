"""Simulated phantoms come out as they went in, with the corrections that they need."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from programs import positions, reconstruct, run, voxels
from simulated import simulate

GRID = "--size 28x28x16 --voxel 8"
SCAN = "scan.safir --scanner ring.txt --solid-angle --subsets 4 " + GRID
SIMULATE = "-o scan.safir --save-crystal-map ring.txt --truth truth.nii " + GRID


def radial_profile(image):
    """The means of four shells of the cylinder's inside, over the mean of all."""
    place = positions("truth.nii")
    radius = np.where(abs(place[..., 2]) < 36, np.hypot(place[..., 0], place[..., 1]), np.inf)
    edges = [0, 30, 48, 62, 74]
    means = np.array(
        [image[(a <= radius) & (radius < b)].mean() for a, b in itertools.pairwise(edges)]
    )
    return means / means.mean()


def test_an_attenuating_cylinder_is_flat_with_the_mu_map_and_cupped_without():
    simulate(SIMULATE, "--phantom cylinder --events 300000 --mu-map mu.nii")
    options = "--sensitivity-pairs 2000000"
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


# The phantom's spheres, as in simulate/phantom.c: centre, radius and activity.
SPHERES = [
    ((55, 0, 0), 16, 4),
    ((27.5, 47.6, 0), 12, 4),
    ((-27.5, 47.6, 0), 9, 4),
    ((27.5, -47.6, 0), 6.5, 4),
    ((-55, 0, 0), 18, 0),
    ((-27.5, -47.6, 0), 13, 0),
    ((0, 0, 24), 11, 4),
    ((0, 0, -24), 14, 0),
]


def best_fitting_image(projector):
    """The image whose projections are nearest to those of the phantom, without noise.

    Its hot spheres are too bright, by 30% with joseph and 9% with siddon, and a converged
    reconstruction must be too. The truth image holds each voxel's mean, but the events come from
    spheres with sharp edges. Joseph's projector takes the image to be linear between the voxels'
    centres, which is a blur twice as wide as a voxel. To fit a sharp edge through that blur, the
    values overshoot just inside it (Gibbs' ringing), and every voxel of a sphere that is three or
    four voxels across is just inside it. Siddon's takes voxels to be uniform, and rings less.

    By the central slice theorem, least squares on all projections is least squares on the spectra
    with a weight of 1 / (the frequency across z). An image's spectrum is periodic, times that of a
    voxel as the projector sees it. So each of its frequencies is fitted to all of its aliases.
    """
    size, fine = np.array([28, 28, 16]), 5
    steps = [(np.arange(n * fine) - (n * fine - 1) / 2) * 8 / fine for n in size]
    x, y, z = np.meshgrid(*steps, indexing="ij", sparse=True)
    phantom = 1.0 * ((np.hypot(x, y) <= 90) & (abs(z) <= 48))
    for (a, b, c), radius, activity in SPHERES:
        phantom[(x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2 <= radius**2] = activity
    spectrum = np.fft.fftn(np.roll(phantom, -(fine // 2), (0, 1, 2))) / fine**3

    # In cycles per voxel. A crystal is half a voxel wide, and each end moves a line's middle by half.
    cycles = [np.fft.fftfreq(n * fine, 1 / fine) for n in size]
    u, v, w = np.meshgrid(*cycles, indexing="ij", sparse=True)
    crystals = (np.sinc(np.hypot(u, v) / 4) * np.sinc(w / 4)) ** 2
    voxel = {
        "joseph": (np.sinc(np.maximum(abs(u), abs(v))) * np.sinc(w)) ** 2,
        "siddon": np.sinc(u) * np.sinc(v) * np.sinc(w),
    }[projector]
    weight = voxel / np.maximum(np.hypot(u, v), 1e-3)

    def over_aliases(terms):
        return terms.reshape(fine, size[0], fine, size[1], fine, size[2]).sum((0, 2, 4))

    fitted = over_aliases(weight * crystals * spectrum) / over_aliases(weight * voxel)
    return np.fft.ifftn(fitted).real


def test_contrast_rises_with_iterations_and_sooner_with_time_of_flight():
    simulate(SIMULATE, "--events 300000 --tof t.npy --tof-fwhm 300")
    computed = "--sensitivity-pairs 2000000 --save-sensitivity s.nii"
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
    assert (timed > first + 0.1).all()


@pytest.mark.parametrize("projector", ["joseph", "siddon"])
def test_converged_contrast_is_that_of_the_best_fitting_image(projector):
    simulate(SIMULATE, "--events 300000")
    options = "--sensitivity-pairs 2000000 --iterations 16 --projector"
    hot, cold = contrasts(reconstruct(SCAN, options, projector))

    # Over eight seeds the hot contrast has a standard deviation of 0.042; three are allowed.
    assert hot == pytest.approx(contrasts(best_fitting_image(projector))[0], abs=0.126)

    # The same ringing would make cold spheres negative. An update can only multiply, so they
    # approach 0 from above, and slowly.
    assert 0.8 < cold < 1


def test_the_delayed_events_remove_the_randoms():
    simulate(SIMULATE, "--phantom cylinder --events 400000 --randoms 0.6")
    computed = "--sensitivity-pairs 2000000 --save-sensitivity s.nii"
    raw = reconstruct(SCAN, computed)
    image = reconstruct(SCAN, "--sensitivity s.nii --estimate-randoms --iterations 5")
    s, place = voxels("s.nii"), positions("truth.nii")
    inside = (np.hypot(place[..., 0], place[..., 1]) < 74) & (abs(place[..., 2]) < 36)
    trues = 0.4 * 400_000
    trues_inside = trues * s[inside].sum() / (s * voxels("truth.nii")).sum()

    # Some 90,000 trues lie among about as many other prompts: 0.5% of noise, allowed three times.
    assert (image * s)[inside].sum() == pytest.approx(trues_inside, rel=0.015)
    assert (raw * s)[inside].sum() > 1.1 * trues_inside

    # The total runs high, as voxels outside follow the randoms' noise upwards but not below 0.
    assert (image * s).sum() == pytest.approx(trues, rel=0.03)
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
