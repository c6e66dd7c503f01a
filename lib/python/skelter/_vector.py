"""Vectors."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._dlpack import CudaPart
from ._library import Error, Path, c_string, check, choose, ffi, lib, output, text
from ._objects import Function, Owned
from ._types import Array, DType, as_elements

if TYPE_CHECKING:
    from ._context import Context

_DISTRIBUTIONS = ["block", "copy", "single", "reduce"]


def _access_flags(access: str) -> int:
    choose("access", access, ["r", "w", "rw"])
    return int({"r": lib.SKL_READ, "w": lib.SKL_WRITE, "rw": lib.SKL_READ_WRITE}[access])


class Part(NamedTuple):
    """This rank's elements, and the global index of the first."""

    array: Array
    first: int


def read_part(handle: Any, dtype: DType) -> Part:
    """Local. A copy of this rank's elements."""
    part = ffi.new("skl_part *")
    check(lib.skl_vector_acquire(handle, lib.SKL_READ, part))
    try:
        return Part(_array_of(part, dtype).copy(), part.first)
    finally:
        check(lib.skl_vector_release(handle))


def _array_of(part: Any, dtype: DType) -> Array:
    if part.count == 0:
        return np.empty(0, dtype)
    memory = ffi.buffer(part.data, part.count * dtype.itemsize)
    return np.frombuffer(memory, dtype.base).reshape(-1, *dtype.shape)


class Vector(Owned):
    """Elements that are spread over the devices, or a view that computes them. It has one axis."""

    def __init__(
        self, context: Context, handle: Any, like: DType | None = None, memory: object = None
    ) -> None:
        super().__init__(context, handle, lib.skl_vector_destroy, memory)
        self.type: str = text(lib.skl_vector_type(handle))
        """The elements' type, as a source names it."""
        self.dtype: DType = context._dtype_of(self.type)
        self.is_view = False
        self._inputs: object = None
        # Complex numbers stay complex through a function that returns their type.
        if (
            like is not None
            and like.kind == "c"
            and self.dtype == np.dtype((like.type(0).real.dtype, (2,)))
        ):
            self.dtype = like

    @staticmethod
    def _made(
        context: Context,
        call: Any,
        *arguments: Any,
        like: DType | None = None,
        memory: object = None,
    ) -> Vector:
        """The vector that a C call makes. A complex `like` keeps its meaning; see __init__."""
        made = Vector(context, output("skl_vector *", call, *arguments), like, memory)
        context._registry.destroy_freed()
        return made

    def _as_view_of(self, *inputs: object) -> Vector:
        """Marks it as a view, which keeps its inputs from becoming garbage. Returns itself."""
        self.is_view = True
        self._inputs = inputs
        return self

    def _like(self, name: str) -> Vector:
        return Vector._made(
            self.context, lib.skl_vector_create_like, self._handle, c_string(name), like=self.dtype
        )

    def _with_length(self, length: int, name: str) -> Vector:
        return Vector._made(
            self.context,
            lib.skl_vector_create,
            self.context._handle,
            c_string(name),
            length,
            like=self.dtype,
        )

    def __len__(self) -> int:
        return int(lib.skl_vector_length(self._handle))

    def __repr__(self) -> str:
        try:
            return f"<skelter.Vector of {len(self)} {self.type}, {self.distribution}>"
        except Error:
            return "<skelter.Vector, closed>"

    def zeros_like(self, dtype: DTypeLike = None) -> Vector:
        """A new vector with this one's length and cuts, and by default its type."""
        if dtype is None:
            return self._like(self.type)
        name, dtype = self.context._resolve(dtype)
        return Vector._made(
            self.context, lib.skl_vector_create_like, self._handle, c_string(name), like=dtype
        )

    # ---- Where its elements are ----

    @property
    def distribution(self) -> str:
        """Local. "block", "copy", "single" or "reduce"."""
        return _DISTRIBUTIONS[int(lib.skl_vector_distribution(self._handle))]

    @property
    def cuts(self) -> list[int]:
        """Local. Device d holds from cuts[d] to before cuts[d + 1]."""
        cuts = ffi.new("uint64_t[]", self.context.device_count + 1)
        check(lib.skl_vector_cuts(self._handle, cuts))
        return list(cuts)

    def distribute(self, distribution: str) -> Vector:
        """Makes it "block", "copy" or "single", merging any partial copies. Returns itself."""
        check(
            lib.skl_vector_distribute(
                self._handle, choose("distribution", distribution, _DISTRIBUTIONS)
            )
        )
        return self

    def balance(self) -> Vector:
        """Evens out its cuts. Returns itself."""
        check(lib.skl_vector_balance(self._handle))
        return self

    def accumulate(self, op: Function) -> Vector:
        """Gives every device a private copy, which `op` merges at the next use. Returns itself."""
        check(lib.skl_vector_accumulate(self._handle, op._handle))
        return self

    # ---- Its contents ----

    def read(self, first: int = 0, count: int | None = None) -> Array:
        """A range of it, by default up to its end, as a new array on every rank."""
        count = max(len(self) - first, 0) if count is None else count
        if self.is_view:
            with self._with_length(count, self.type) as stored:
                return stored.copy_from(self, first, count).read()
        array = np.empty(count, self.dtype)
        check(
            lib.skl_vector_read(self._handle, first, count, ffi.cast("void *", array.ctypes.data))
        )
        return array

    def write(self, values: ArrayLike, first: int = 0) -> None:
        """Stores values, which are the same on every rank, from index `first` on."""
        array = as_elements(values, self.dtype)
        check(
            lib.skl_vector_write(
                self._handle, first, len(array), ffi.cast("void *", array.ctypes.data)
            )
        )

    def numpy(self) -> Array:
        """All of it, as a new array on every rank."""
        return self.read()

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a Vector becomes an array only by a copy")
        return np.asarray(self.read(), dtype)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.read())

    def _range_of(self, key: int | slice) -> range:
        everything = range(len(self))
        if isinstance(key, slice):
            if key.step not in (None, 1):
                raise IndexError("a slice of a Vector has no step; take it of numpy()")
            return everything[key]
        index = everything[operator.index(key)]
        return range(index, index + 1)

    def __getitem__(self, key: int | slice) -> Any:
        chosen = self._range_of(key)
        values = self.read(chosen.start, len(chosen))
        return values if isinstance(key, slice) else values[0]

    def __setitem__(self, key: int | slice, values: ArrayLike) -> None:
        chosen = self._range_of(key)
        shape = (len(chosen), *self.dtype.shape)
        self.write(np.broadcast_to(as_elements(values, self.dtype), shape), chosen.start)

    def fill(self, element: ArrayLike) -> None:
        """Sets every element, without moving any data."""
        array = as_elements(element, self.dtype)
        check(
            lib.skl_vector_fill(self._handle, ffi.cast("void *", array.ctypes.data), array.nbytes)
        )

    def copy_from(
        self, source: Vector, first: int = 0, count: int | None = None, to: int = 0
    ) -> Vector:
        """Copies a range of `source`, by default up to its end, to index `to`. Returns itself."""
        count = max(len(source) - first, 0) if count is None else count
        check(lib.skl_vector_copy_range(source._handle, first, count, self._handle, to))
        return self

    def copy(self) -> Vector:
        """A new block vector with the same elements. It stores a view."""
        return self.zeros_like().copy_from(self)

    def load(self, path: Path, offset: int = 0) -> None:
        """Reads raw elements from a file at a byte offset. Each rank reads only its own."""
        check(lib.skl_vector_load(self._handle, c_string(path), offset))

    def save(self, path: Path, offset: int = 0) -> None:
        """Writes raw elements to a file at a byte offset. Each rank writes only its own."""
        check(lib.skl_vector_save(self._handle, c_string(path), offset))

    def local(self) -> Part:
        """Local. A copy of this rank's elements."""
        return read_part(self._handle, self.dtype)

    @contextlib.contextmanager
    def acquire(self, access: str = "rw") -> Iterator[Part]:
        """Lends this rank's elements without a copy. The array must not be used after the block.

        "r" is local. "w" fetches nothing, and expects every element to be written."""
        part = ffi.new("skl_part *")
        check(lib.skl_vector_acquire(self._handle, _access_flags(access), part))
        try:
            array = _array_of(part, self.dtype)
            array.flags.writeable = access != "r"
            yield Part(array, part.first)
        finally:
            check(lib.skl_vector_release(self._handle))

    @contextlib.contextmanager
    def acquire_cuda(self, access: str = "rw") -> Iterator[list[CudaPart]]:
        """Lends this rank's elements on its NVIDIA GPUs, with one part for each device.

        torch.from_dlpack and cupy.from_dlpack turn a part into an array without a copy. The end of
        the block waits for their work. Such an array may outlive the block, the vector and the
        context, but its contents are then unspecified, and it must not be written.

        `access` is as for acquire, but all ranks make the call even for "r"."""
        flags = _access_flags(access)
        devices = self.context.cuda_devices()
        lent = ffi.new("skl_cuda_part[]", len(devices))
        check(lib.skl_cuda_acquire(self._handle, flags, lent))
        parts: list[CudaPart] = []
        try:
            for part, device in zip(lent, devices):
                parts.append(CudaPart(part, self.dtype, device, is_read_only=access == "r"))
            yield parts.copy()
        finally:
            for part in parts:
                part._end_loan()
            check(lib.skl_vector_release(self._handle))
