"""Scans of simple objects in a ring of 32 x 320 crystals, for the tests of the warnings."""

import nibabel
import numpy as np

RADIUS, LENGTH, RING_SIZE, RING_COUNT = 200, 128, 320, 32


def ring():
    row, detector = np.divmod(np.arange(RING_SIZE * RING_COUNT), RING_SIZE)
    angle = 2 * np.pi * (detector + 0.5) / RING_SIZE
    z = LENGTH * ((row + 0.5) / RING_COUNT - 0.5)
    return np.float32(np.stack([RADIUS * np.cos(angle), RADIUS * np.sin(angle), z], 1))


def cylinder(radius=90, length=96, center=(0, 0, 0)):
    """A source: a function that draws points from it."""

    def draw(random, count):
        r, angle = (radius * np.sqrt(random.random(count)), 2 * np.pi * random.random(count))
        z = length * (random.random(count) - 0.5)
        return np.stack([r * np.cos(angle), r * np.sin(angle), z], 1) + center

    return draw


def emit(source, count, max_ring_difference=RING_COUNT, fwhm=300, seed=1):
    """Crystal pairs and times of flight in mm, of photons that leave the source in any direction."""
    random = np.random.default_rng(seed)
    pairs, times = np.empty((0, 2), int), np.empty(0)
    while len(pairs) < count:
        point = source(random, 100_000)
        azimuth, rise = random.uniform([0, -0.7], [2 * np.pi, 0.7], (len(point), 2)).T
        across = np.stack([np.cos(azimuth), np.sin(azimuth)], 1)
        along = (point[:, :2] * across).sum(1, keepdims=True)
        half = np.sqrt(along**2 + RADIUS**2 - (point[:, :2] ** 2).sum(1, keepdims=True))
        reach = np.hstack([-along - half, -along + half])
        x, y = (point[:, [k]] + reach * across[:, [k]] for k in range(2))
        z = point[:, [2]] + reach * (rise / np.sqrt(1 - rise**2))[:, None]
        rows = np.floor((z / LENGTH + 0.5) * RING_COUNT).astype(int)
        detectors = np.floor(np.arctan2(y, x) / (2 * np.pi) * RING_SIZE).astype(int) % RING_SIZE
        seen = (abs(z) < LENGTH / 2).all(1) & (np.ptp(rows, axis=1) <= max_ring_difference)
        pairs = np.vstack([pairs, (rows * RING_SIZE + detectors)[seen]])
        times = np.r_[times, (along[:, 0] / np.sqrt(1 - rise**2))[seen]]
    return pairs[:count], times[:count] + random.normal(0, 0.1499 * fwhm / 2.3548, count)


def write_mu(path, value=0.096, radius=90, center=(0, 0, 0), size=(40, 40, 16), voxel=6.0):
    """A cylinder of matter that fills the image's length."""
    affine = np.diag([voxel, voxel, voxel, 1])
    affine[:3, 3] = center - (np.array(size) - 1) / 2 * voxel
    x, y, _ = (np.indices(size).T - (np.array(size) - 1) / 2).T * voxel
    values = np.float32(np.where(np.hypot(x, y) <= radius, value, 0))
    nibabel.save(nibabel.Nifti1Image(values, affine), path)
    return values, affine
