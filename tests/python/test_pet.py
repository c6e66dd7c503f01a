"""skelter.pet, against the sequential reference and against parallelproj."""

import ctypes
import os
import runpy
from pathlib import Path

import numpy as np
import pytest
import reference
import skelter
from formats import (
    MM_PER_PS,
    as_events,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
    write_hscan,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import real_data
from skelter import pet

SHAPE = reference.Grid()
GRID = pet.Grid(SHAPE.size, SHAPE.voxel, SHAPE.center)
ENDS = small_ends(3000)
TOF = np.random.default_rng(1).uniform(-25, 25, len(ENDS))
EXAMPLES = Path(os.environ["SKELTER_SOURCE"], "apps/examples")


def own(context, array):
    """Uneven shares, and none for the second rank."""
    cuts = [0, len(array) // 5, len(array) // 5][: context.size] + [len(array)]
    return array[cuts[context.rank] : cuts[context.rank + 1]]


def projector_for(context, tof=False, **settings):
    if tof:
        settings |= {"tof": own(context, TOF), "tof_fwhm": 200}
    return pet.Projector(
        context, GRID, own(context, ENDS)[:, :3], own(context, ENDS)[:, 3:], **settings
    )


@pytest.mark.parametrize("method, tof", [("joseph", False), ("siddon", True)])
def test_mlem_in_numpy_gives_the_references_image(context, method, tof):
    projector = projector_for(context, tof, method=method)
    sensitivity = pet.sensitivity(
        context, GRID, pet.Scanner(small_ring()), pairs="all", method=method
    )
    image = np.ones(GRID.size)
    for _ in range(3):
        image *= projector.back(1 / (projector.forward(image) + 0.01)) / sensitivity
    wanted = reference.expected(
        as_events(ENDS, tof=TOF, additive=0.01),
        SHAPE,
        siddon=method == "siddon",
        tof_fwhm=200 * tof,
        crystals=small_ring(),
    )
    reference.assert_agrees(sensitivity, wanted[0])
    reference.assert_agrees(image, wanted[1])


def test_vectors_give_the_same_bits_as_arrays(context):
    projector = projector_for(context)
    image = np.random.default_rng(2).normal(size=GRID.size).astype("f4")
    sums = projector.forward(context.vector(image))
    assert_array_equal(own(context, sums.numpy()), projector.forward(image))
    assert_array_equal(projector.back(sums), projector.back(projector.forward(image)).ravel())


def test_one_ranks_wrong_array_is_an_error_on_all(context):
    projector = projector_for(context)
    with pytest.raises(skelter.Error, match="the array of values has the shape"):
        projector.back(np.ones(len(projector) + (context.rank == 0)))
    with pytest.raises(skelter.Error, match="must have .15, 13, 9."):
        projector.forward(np.ones((9, 13, 15)))
    with pytest.raises(skelter.Error, match="end has the shape"):
        pet.Projector(context, GRID, ENDS[:, :3], ENDS[: -1 if context.rank == 0 else None, 3:])


def parallelproj(direction, grid, image, values):
    """Joseph's method of libparallelproj 1.x. It writes to `values` going forward, else `image`."""
    library = ctypes.CDLL(os.environ["SKELTER_PARALLELPROJ"])
    start, end = np.float32(ENDS[:, :3]).copy(), np.float32(ENDS[:, 3:]).copy()
    arrays = start, end, image, np.float32(grid.affine[:3, 3]).copy(), np.float32(grid.voxel), values
    size = np.array(grid.size, "i4")
    getattr(library, f"joseph3d_{direction}")(
        *(array.ctypes for array in arrays), ctypes.c_longlong(len(ENDS)), size.ctypes
    )


@pytest.mark.skipif(
    "SKELTER_PARALLELPROJ" not in os.environ,
    reason="SKELTER_PARALLELPROJ does not name conda-forge's libparallelproj_c.so",
)
def test_the_projections_are_parallelprojs(context):
    """It ends a line at the grid's faces, where we go on for half a voxel, so the rim is left out."""
    random = np.random.default_rng(3)
    image = np.pad(random.normal(size=np.subtract(GRID.size, 4)), 2).astype("f4")
    values = random.normal(size=len(ENDS)).astype("f4")
    grid = pet.Grid(GRID.size, 4.3, GRID.center)
    sums, spread = np.zeros_like(values), np.zeros_like(image)
    parallelproj("fwd", grid, image, sums)
    parallelproj("back", grid, spread, values)

    projector = pet.Projector(context, grid, own(context, ENDS)[:, :3], own(context, ENDS)[:, 3:])
    assert_allclose(projector.forward(image), own(context, sums), atol=1e-4 * sums.std())
    inside = (slice(2, -2),) * 3
    reference.assert_agrees(projector.back(own(context, values))[inside], spread[inside])


def gathered(context, events, column):
    """All ranks' values, in the file's order."""
    whole = context.wrap(np.float64(column).ravel()).numpy().reshape(-1, *column.shape[1:])
    return whole[np.argsort(context.wrap(events.index).numpy())]


def test_a_scan_is_read_with_its_terms_and_its_scanner(context):
    times = np.arange(3000)
    if context.rank == 0:
        write_hscan("RING", small_ring())
        write_castor("scan", small_pairs(3000), times=times, normalisation=4, tof=TOF)
    context.wait()
    events = pet.read(context, Path("scan.Cdh"), frame=(1, 2.5))
    assert_array_equal(gathered(context, events, events.crystals), small_pairs(3000)[1000:2500])
    assert_array_equal(gathered(context, events, events.end), ENDS[1000:2500, 3:])
    assert_allclose(gathered(context, events, events.tof), MM_PER_PS * TOF[1000:2500], 1e-6)
    assert (events.multiplicative == 0.25).all() and events.tof_fwhm == 200
    assert events.scanner and np.array_equal(events.scanner.crystals, small_ring())

    with pytest.raises(skelter.Error, match="missing.Cdh"):
        pet.read(context, "missing.Cdh" if context.rank == context.size - 1 else "scan.Cdh")
    with pytest.raises(skelter.Error, match="no events within"):
        pet.read(context, "scan.Cdh", frame=(5, 6))


def test_the_real_mmr_scan_is_read(context):
    events = pet.read(context, real_data("mmr/small_listmode_file.l"))
    pairs = gathered(context, events, events.crystals)
    assert len(pairs) == 218_881 and list(pairs[0]) == [29 * 504 + 33, 15 * 504 + 327]
    assert events.tof is None and events.scanner
    assert (
        events.scanner.grid
        == pet.Scanner("mmr").grid
        == pet.Grid((172, 172, 127), (4.17252, 4.17252, 2.03125))
    )


def test_the_priors_gradient_has_stirs_values():
    gradient_of = runpy.run_path(str(EXAMPLES / "bsrem.py"))["prior_gradient"]
    image = (7 * np.arange(60.0) % 11 + 1).reshape(3, 4, 5).T
    gradient = gradient_of(image, (2, 2, 3), gamma=2, epsilon=0.01)
    assert_allclose([gradient[0, 0, 0], gradient[1, 1, 1]], [-2.481888, 1.207959], atol=1e-6)


def test_bsrem_nears_the_maximum_of_the_penalised_likelihood(context):
    """There, the gradient is 0 in every voxel that is not."""
    example = runpy.run_path(str(EXAMPLES / "bsrem.py"))
    if context.rank == 0:
        np.save("ends.npy", small_ends(20000))
        np.save("ring.npy", small_ring())
    context.wait()
    events = pet.read(context, "ends.npy", scanner="ring.npy")
    grid, beta = pet.Grid((7, 7, 3), 14), 3000
    image = example["bsrem"](context, events, grid, beta, subsets=2, epochs=150)
    assert events.scanner
    sensitivity = pet.sensitivity(context, grid, events.scanner)
    projector = pet.Projector(context, grid, events.start, events.end)
    likelihood = projector.back(1 / projector.forward(image)) - sensitivity
    prior = beta * example["prior_gradient"](
        image, grid.voxel, epsilon=1e-3 * 20000 / sensitivity.sum()
    )
    assert np.linalg.norm(image * (likelihood - prior)) < 0.05 * np.linalg.norm(image * prior)


def test_the_gradient_through_pytorch_is_the_back_projection(context):
    torch = pytest.importorskip("torch")
    project = runpy.run_path(str(EXAMPLES / "torch_projector.py"))["Project"].apply
    projector = projector_for(context)
    image = torch.ones(GRID.size, requires_grad=True)
    (project(image, projector) ** 2).sum().backward()
    assert_array_equal(image.grad, projector.back(2 * projector.forward(np.ones(GRID.size))))
