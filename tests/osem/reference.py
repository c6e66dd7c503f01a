"""The sequential double-precision reconstruction, through sequential.c."""

import subprocess
from dataclasses import dataclass

import numpy as np
from formats import MM_PER_PS
from programs import HELPERS


@dataclass
class Grid:
    size: tuple = (15, 13, 9)
    voxel: tuple = (4.3, 5.1, 3.9)
    center: tuple = (1.1, -0.7, 0.3)

    def options(self):
        return "--size {}x{}x{} --voxel {},{},{} --center {},{},{}".format(
            *self.size, *self.voxel, *self.center
        )

    def affine(self):
        affine = np.diag([*self.voxel, 1.0])
        affine[:3, 3] = self.center - (np.array(self.size) - 1) / 2 * self.voxel
        return affine


def expected(
    events,
    grid,
    *,
    subsets=1,
    iterations=3,
    siddon=False,
    tof_fwhm=0,
    psf=0,
    post_filter=0,
    fov_radius=0,
    sensitivity=1,
    crystals=None,
    axial_limit=0,
    min_angle=0,
    mu_map=None,
    mu_in_events=False,
):
    """Returns the sensitivity and the image. mu_map is a NiBabel image."""
    problem: list = [np.transpose([grid.size, grid.voxel, grid.center])]
    problem += [siddon, MM_PER_PS * tof_fwhm, psf, fov_radius]
    if mu_map is None:
        problem += [np.zeros(16)]
    else:
        problem += [mu_map.shape, mu_map.affine[:3], mu_in_events, mu_map.get_fdata().T]
    if crystals is None:
        problem += [0, np.broadcast_to(sensitivity, grid.size).T]
    else:
        problem += [len(crystals), axial_limit, min_angle, crystals]
    problem += [len(events), events, subsets, iterations, post_filter]
    stream = np.concatenate([np.ravel(part) for part in problem]).astype(float).tobytes()
    images = subprocess.check_output(HELPERS / "sequential", input=stream)
    return [image.T for image in np.frombuffer(images).reshape(2, *grid.size[::-1])]


def assert_agrees(actual, wanted):
    assert np.linalg.norm(actual - wanted) < 1e-4 * np.linalg.norm(wanted)
