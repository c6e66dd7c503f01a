"""The arguments that follow a skeleton's vectors, and fill its function's further parameters.

A number converts to its parameter's type. The functions here make every other kind. All are local.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._library import ffi, lib
from ._types import device_dtype, named_dtype
from ._vector import Vector


class Argument(NamedTuple):
    """What whole(), each() and their like return."""

    make: Any
    subject: Any


Further = Argument | int | float | np.generic


def whole(vector: Vector) -> Argument:
    """A pointer to all of a vector: a "copy" one if it is to const, and otherwise a "reduce" one."""
    return Argument(lambda of: lib.skl_whole(of._handle), vector)


def each(vector: Vector) -> Argument:
    """The element at the current index: its value, or a pointer to it."""
    return Argument(lambda of: lib.skl_each(of._handle), vector)


def own(vector: Vector) -> Argument:
    """A pointer to each device's own part of a block vector."""
    return Argument(lambda of: lib.skl_own(of._handle), vector)


def own_first(vector: Vector) -> Argument:
    """The global index at which each device's own part starts."""
    return Argument(lambda of: lib.skl_own_first(of._handle), vector)


def own_count(vector: Vector) -> Argument:
    """The length of each device's own part."""
    return Argument(lambda of: lib.skl_own_count(of._handle), vector)


def around(vector: Vector) -> Argument:
    """A further window of a stencil."""
    return Argument(lambda of: lib.skl_around(of._handle), vector)


def local(size: int) -> Argument:
    """A __local pointer to so many bytes."""
    return Argument(lib.skl_local, size)


def value(values: ArrayLike, dtype: DTypeLike = None) -> Argument:
    """A struct or an OpenCL vector by value, such as value([1, 2], "float2"). An element of a
    structured array may be passed as it is."""
    kind = named_dtype(dtype)
    if kind is None:
        kind = device_dtype(np.asarray(values).dtype if dtype is None else dtype)
    array = np.array(values, kind.base, order="C")
    return Argument(lambda of: lib.skl_value(ffi.cast("void *", of.ctypes.data), of.nbytes), array)


def _convert(given: object, kept: list[Argument]) -> Any:
    if isinstance(given, (float, np.floating)):
        return lib.skl_real(float(given))
    if isinstance(given, (int, np.integer, np.bool_)):
        return lib.skl_int(int(given)) if given < 0 else lib.skl_uint(int(given))
    if isinstance(given, (np.void, np.complexfloating)):
        given = value(given)
        kept.append(given)
    if isinstance(given, Argument):
        return given.make(given.subject)
    raise TypeError(
        f"a further argument cannot be a {type(given).__name__}: give a number, or wrap it in "
        "skelter.each, whole, own, around, local or value"
    )


def pack(arguments: tuple[Further, ...]) -> Any:
    """The array of skl_arg for a call, which keeps alive the values that it points to."""
    if not arguments:
        return ffi.NULL
    kept: list[Argument] = []
    array = ffi.new("skl_arg[]", len(arguments) + 1)
    for index, given in enumerate(arguments):
        array[index] = _convert(given, kept)
    return ffi.gc(array, lambda _: kept.clear()) if kept else array
