"""BSREM with the relative difference prior: bsrem.py SCAN BETA IMAGE.npy

It maximises the log-likelihood less beta times the prior, by steps that shrink over the epochs."""

import itertools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import skelter
from numpy.typing import NDArray
from skelter import pet

Image = NDArray[Any]


def prior_gradient(
    image: Image, voxel: Sequence[float], gamma: float = 2, epsilon: float = 0.01
) -> Image:
    """The prior adds W D^2 / 2Q over each voxel's 26 neighbours. D is their difference,
    Q = their sum + gamma |D| + epsilon, and W is a voxel's width over their distance."""
    gradient = np.zeros(image.shape)
    for step in itertools.product((-1, 0, 1), repeat=3):
        if any(step):
            here = tuple(slice(max(-d, 0), n - max(d, 0)) for d, n in zip(step, image.shape))
            there = tuple(slice(max(d, 0), n + min(d, 0)) for d, n in zip(step, image.shape))
            own, other = image[here], image[there]
            total = own + other + gamma * abs(own - other) + epsilon
            weight = voxel[0] / np.linalg.norm(np.multiply(step, voxel))
            gradient[here] += weight * (own - other) * (total + 2 * other + epsilon) / total**2
    return gradient


def bsrem(
    context: skelter.Context,
    events: pet.Events,
    grid: pet.Grid,
    beta: float,
    subsets: int = 8,
    epochs: int = 20,
) -> Image:
    assert events.scanner, "the sensitivity needs a scanner"
    sensitivity = pet.sensitivity(context, grid, events.scanner)
    seen = sensitivity > 0
    members = [events.index % subsets == subset for subset in range(subsets)]
    projectors = [
        pet.Projector(context, grid, events.start[own], events.end[own]) for own in members
    ]

    level = len(context.wrap(events.index)) / sensitivity.sum(dtype=float)
    floor = 1e-3 * level  # lets a voxel leave 0 again, and keeps the prior smooth there
    image: Image = level * seen
    for epoch, (own, projector) in itertools.product(range(epochs), zip(members, projectors)):
        expected = events.multiplicative[own] * projector.forward(image) + events.additive[own]
        ratios = events.multiplicative[own] / np.where(expected > 0, expected, np.inf)
        gradient = subsets * projector.back(ratios) - sensitivity
        gradient = gradient - beta * prior_gradient(image, grid.voxel, epsilon=floor)
        step = 0.3 / (1 + 0.01 * epoch) * (image + floor) / np.where(seen, sensitivity, np.inf)
        image = np.maximum(0, image + step * gradient)
    return image


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with skelter.Context() as job:
        scan = pet.read(job, sys.argv[1])
        result = bsrem(job, scan, pet.Grid((86, 86, 64), (4, 4, 4)), float(sys.argv[2]))
        if job.rank == 0:
            np.save(sys.argv[3], result)
