"""Forward and back projection, and the sensitivity."""

from __future__ import annotations

import functools
import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _gpu_arrays
from ._context import Context
from ._gpu_arrays import GpuArray, SharedVector
from ._library import Error, check, choose, ffi, lib, output
from ._objects import Owned
from ._pet_files import Grid, Scanner, pointer_to
from ._types import Array
from ._vector import Vector

MM_PER_PS = 0.1499
_LINE = np.dtype([("from", "f4", 3), ("to", "f4", 3), ("tof", "f4")])


class _Model(Owned):
    def __init__(
        self, context: Context, grid: Grid, method: str, tof_fwhm: float, psf_fwhm: float
    ) -> None:
        shape = grid.size, grid.voxel, grid.center
        number = choose("method", method, ["joseph", "siddon"])
        settings = ffi.new("skl_pet_settings *", (shape, number, MM_PER_PS * tof_fwhm, psf_fwhm))
        handle = output("skl_pet_model *", lib.skl_pet_model_create, context._handle, settings)
        super().__init__(context, handle, lib.skl_pet_model_destroy)
        context._structs.setdefault("skl_pet_line", _LINE)

    def image(self) -> Vector:
        return Vector._made(self.context, lib.skl_pet_image_create, self._handle)


def _agree(context: Context, failure: str | None) -> None:
    """Raises any rank's failure on all ranks. Each has its own arrays, so one alone may find a
    mistake in them."""
    status = lib.skl_fail(context._handle, lib.SKL_ERR_ARGUMENT, failure.encode()) if failure else 0
    check(lib.skl_agree(context._handle, status))


def _wrong_shape(name: str, array: ArrayLike, shape: tuple[int, ...]) -> str | None:
    found = tuple(np.shape(array))
    return None if found == shape else f"{name} has the shape {found}, and must have {shape}"


def _check_input(context: Context, name: str, array: Any, shape: tuple[int, ...]) -> bool:
    """Raises any rank's mistake on all ranks. Returns whether the array is on a GPU, which must be
    alike on all ranks because it decides which calls follow."""
    is_on_gpu = _gpu_arrays.is_on_gpu(array)
    _agree(context, _wrong_shape(name, array, shape))
    on_all_ranks = ffi.new("uint8_t[]", [is_on_gpu, not is_on_gpu])
    check(lib.python_all_set(context._handle, on_all_ranks, len(on_all_ranks)))
    if not any(on_all_ranks):
        raise Error(f"{name} is on a GPU on some ranks only; it must be on all or none")
    if is_on_gpu:
        _agree(context, _gpu_arrays.find_mistake(name, array, context.cuda_devices()[0]))
    return is_on_gpu


def _floats_on_first_device(context: Context, count: int) -> Vector:
    """A vector of which this rank has `count` elements, all on its first device. Wrapping an array
    is the way to make cuts from each rank's own count; the array is never touched."""
    counts = [count] + [0] * (context.local_device_count - 1)
    with context.wrap(np.empty(count, "f4"), counts=counts) as wrapped:
        return wrapped.zeros_like()


class Projector(Owned):
    """The system matrix of this rank's lines, which are uploaded and sorted once.

    `start` and `end` are N x 3. `tof` has each emission's distance from its line's middle towards
    its end, and needs `tof_fwhm` in ps. `psf_fwhm` blurs the image. The results have the same bits
    on any number of ranks. Arrays give arrays, and Vectors give Vectors that stay on the devices.

    An array of PyTorch or CuPy on this rank's first GPU gives a float32 array of the same library
    there, and neither passes through the host.
    """

    def __init__(
        self,
        context: Context,
        grid: Grid,
        start: ArrayLike,
        end: ArrayLike,
        *,
        method: str = "joseph",
        tof: ArrayLike | None = None,
        tof_fwhm: float = 0,
        psf_fwhm: float = 0,
    ) -> None:
        if (tof is None) != (tof_fwhm == 0):
            raise Error("time of flight needs both tof and tof_fwhm")
        count = (*np.shape(start), 0)[0]
        _agree(
            context,
            _wrong_shape("start", start, (count, 3))
            or _wrong_shape("end", end, (count, 3))
            or (None if tof is None else _wrong_shape("tof", tof, (count,))),
        )
        model = _Model(context, grid, method, tof_fwhm, psf_fwhm)
        lines = np.zeros(count, _LINE)
        lines["from"], lines["to"], lines["tof"] = start, end, 0 if tof is None else tof
        lines.flags.writeable = False
        with context.wrap(lines, "skl_pet_line") as wrapped:
            handle = output(
                "skl_pet_projector *", lib.skl_pet_projector_create, model._handle, wrapped._handle
            )
            super().__init__(context, handle, lib.skl_pet_projector_destroy)
            self._values = wrapped.zeros_like("f4")
        self.grid = grid
        self._count = count
        self._model, self._image = model, model.image()

    def __len__(self) -> int:
        """Local. The number of this rank's lines."""
        return self._count

    @overload
    def forward(self, image: Vector) -> Vector: ...  # type: ignore  # a Vector is ArrayLike
    @overload
    def forward(self, image: Array) -> Array: ...
    @overload
    def forward(self, image: GpuArray) -> Any: ...
    @overload
    def forward(self, image: ArrayLike) -> Array: ...
    def forward(self, image: Any) -> Any:
        """The integral of image[x, y, z] along each line, in the lines' order."""
        handle = self._handle
        if isinstance(image, Vector):
            values = self._values.zeros_like()
            check(lib.skl_pet_forward(handle, image._handle, values._handle))
            return values
        if _check_input(self.context, "the image", image, self.grid.size):
            return self._forward_on_gpu(image)
        self._image.fill(0)  # so that its old contents do not travel
        self._image.distribute("copy").write(image)
        check(lib.skl_pet_forward(handle, self._image._handle, self._values._handle))
        _agree(self.context, None)  # reports a failure of any rank's projection
        return self._values.local().array

    @overload
    def back(self, values: Vector) -> Vector: ...  # type: ignore  # a Vector is ArrayLike
    @overload
    def back(self, values: Array) -> Array: ...
    @overload
    def back(self, values: GpuArray) -> Any: ...
    @overload
    def back(self, values: ArrayLike) -> Array: ...
    def back(self, values: Any) -> Any:
        """The adjoint: each line's value, of any sign, spread along it and summed over all ranks."""
        handle = self._handle
        if isinstance(values, Vector):
            image = self._model.image()
            check(lib.skl_pet_back(handle, values._handle, image._handle))
            return image
        if _check_input(self.context, "the array of values", values, (self._count,)):
            return self._back_on_gpu(values)
        with self._values.acquire("w") as part:
            part.array[:] = values
        return self._project_values_back().numpy().reshape(self.grid.size)

    def _project_values_back(self) -> Vector:
        self._image.fill(0)  # so that its old contents do not travel
        self._image.distribute("block")
        check(lib.skl_pet_back(self._handle, self._values._handle, self._image._handle))
        return self._image

    # ---- Arrays on a GPU ----
    # An array lies on one device, but a rank may have several. So it is copied to or from a vector
    # that has all of the rank's elements on the first, and the library moves them to the others.

    @functools.cached_property
    def _gpu_input_image(self) -> SharedVector:
        """Every rank has the same image, so each need copy only its share."""
        voxels, rank, ranks = math.prod(self.grid.size), self.context.rank, self.context.size
        share = voxels * (rank + 1) // ranks - voxels * rank // ranks
        return SharedVector(_floats_on_first_device(self.context, share))

    @functools.cached_property
    def _gpu_output_image(self) -> SharedVector:
        return SharedVector(self._image)

    @functools.cached_property
    def _gpu_values(self) -> SharedVector:
        if self.context.device_count == self.context.size:
            return SharedVector(self._values)
        return SharedVector(_floats_on_first_device(self.context, self._count))

    def _forward_on_gpu(self, image: GpuArray) -> Any:
        source, result = self._gpu_input_image, self._gpu_values
        source.write(image, is_whole=True)
        check(lib.skl_pet_forward(self._handle, source.vector._handle, self._values._handle))
        if result.vector is not self._values:
            result.vector.copy_from(self._values)
        _agree(self.context, None)  # reports a failure of any rank's projection
        return result.read((self._count,), like=image)

    def _back_on_gpu(self, values: GpuArray) -> Any:
        source = self._gpu_values
        source.write(values, is_whole=False)
        if source.vector is not self._values:
            self._values.copy_from(source.vector)
        self._project_values_back().distribute("copy")
        _agree(self.context, None)  # reports a failure of any rank's projection
        return self._gpu_output_image.read(self.grid.size, like=values)


def sensitivity(
    context: Context,
    grid: Grid,
    scanner: Scanner,
    *,
    pairs: int | str | None = None,
    method: str = "joseph",
    psf_fwhm: float = 0,
    solid_angle: bool = False,
) -> Array:
    """The back projection of all of a scanner's pairs of crystals, without time of flight.

    It is estimated from a sample of `pairs`, or exact with "all". The default is skelter-osem's.
    With `solid_angle`, each pair counts as much as it records of an isotropic source."""
    described = scanner._as_struct()
    with _Model(context, grid, method, 0, psf_fwhm) as model, model.image() as image:
        if pairs is None:
            pairs = lib.skl_pet_default_sample(model._handle, described)
        elif isinstance(pairs, str):
            choose("number of pairs", pairs, ["all"])
            pairs = lib.skl_pet_pair_count(described)
        if solid_angle:
            normals = pointer_to(scanner._normals, "float(*)[3]")
            factors = ffi.new("skl_pet_normalisation *", {"solid_angle": 1, "normals": normals})
            check(lib.skl_pet_model_set_normalisation(model._handle, described, factors))
        check(
            lib.skl_pet_sensitivity(
                model._handle, described, pairs, ffi.NULL, image._handle, ffi.NULL
            )
        )
        return image.numpy().reshape(grid.size)
