"""The skeletons on whole vectors. Further arguments follow the vectors. Without `out`, a skeleton
makes its output."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arguments import Further, pack
from ._context import Context
from ._library import Error, check, ffi, lib
from ._objects import Function
from ._vector import Vector


def result_type(f: Function) -> str | None:
    """None for a void function."""
    if f.type is None:
        raise Error("the function returns a type that no vector can hold", "SKL_ERR_TYPE")
    return None if f.type == "void" else f.type


def output_for(f: Function, x: Vector) -> Vector | None:
    name = result_type(f)
    return None if name is None else x._like(name)


def handle_of(out: Vector | None) -> Any:
    return ffi.NULL if out is None else out._handle


def map(f: Function, x: Vector, *args: Further, out: Vector | None = None) -> Vector | Any:
    """f of each element. `out` may be x. A void function gives None."""
    out = output_for(f, x) if out is None else out
    check(lib.skl_map(f._handle, x._handle, pack(args), handle_of(out)))
    return out


def zip(
    f: Function, x: Vector, y: Vector, *args: Further, out: Vector | None = None
) -> Vector | Any:
    """f of each pair of elements. `out` may be x or y. A void function gives None."""
    out = output_for(f, x) if out is None else out
    check(lib.skl_zip(f._handle, x._handle, y._handle, pack(args), handle_of(out)))
    return out


def reduce(op: Function, x: Vector, *args: Further) -> Any:
    """op over all elements in order, as a NumPy scalar on every rank."""
    result = np.empty(1, x.dtype)
    place = ffi.cast("void *", result.ctypes.data)
    check(lib.skl_reduce(op._handle, x._handle, pack(args), result.nbytes, place))
    return result[0]


def reduce_into(op: Function, x: Vector, *args: Further, out: Vector | None = None) -> Vector:
    """The same, left on every device as a vector of one element, for whole() to pass on."""
    out = x._with_length(1, x.type) if out is None else out
    check(lib.skl_reduce_into(op._handle, x._handle, pack(args), out._handle))
    return out


def _same_shape(
    call: Any, f: Function, x: Vector, args: tuple[Further, ...], out: Vector | None
) -> Vector:
    out = x.zeros_like() if out is None else out
    check(call(f._handle, x._handle, pack(args), out._handle))
    return out


def scan(op: Function, x: Vector, *args: Further, out: Vector | None = None) -> Vector:
    """For each element, op over those before it. The first is the identity."""
    return _same_shape(lib.skl_scan, op, x, args, out)


def scan_inclusive(op: Function, x: Vector, *args: Further, out: Vector | None = None) -> Vector:
    """For each element, op over it and those before it."""
    return _same_shape(lib.skl_scan_inclusive, op, x, args, out)


def sort(key: Function, x: Vector, *args: Further, out: Vector | None = None) -> Vector:
    """The elements by ascending key, which is a number. Equal ones keep their order."""
    return _same_shape(lib.skl_sort, key, x, args, out)


def sort_own(key: Function, x: Vector, *args: Further, out: Vector | None = None) -> Vector:
    """Sorts each device's part by itself, and sends nothing."""
    return _same_shape(lib.skl_sort_own, key, x, args, out)


def filter(keep: Function, x: Vector, *args: Further) -> Vector:
    """The elements that `keep` accepts, in order. They stay on their devices."""
    return Vector._made(
        x.context, lib.skl_filter, keep._handle, x._handle, pack(args), like=x.dtype
    )


def all_pairs(
    f: Function, op: Function, x: Vector, y: Vector, *args: Further, out: Vector | None = None
) -> Vector | Any:
    """For each x[i], op over f(x[i], y[j]) for all j in order. The further arguments go to f."""
    out = output_for(op, x) if out is None else out
    check(
        lib.skl_all_pairs(f._handle, op._handle, x._handle, y._handle, pack(args), handle_of(out))
    )
    return out


def launch(kernel: Function, over: Vector, *args: Further) -> None:
    """Runs a whole __kernel on each device, with a work-item for each element that it holds."""
    check(lib.skl_launch(kernel._handle, over._handle, pack(args)))


def launch_range(
    kernel: Function, size: Sequence[int], *args: Further, group: Sequence[int] | None = None
) -> None:
    """Runs a whole __kernel on each device, over a range of one to three dimensions."""
    if group is not None and len(group) != len(size):
        raise Error(f"the range has {len(size)} dimensions, and the work-group {len(group)}")
    group_size = ffi.NULL if group is None else list(group)
    check(lib.skl_launch_range(kernel._handle, len(size), list(size), group_size, pack(args)))


def index_view(context: Context, length: int) -> Vector:
    """A view of 0, 1, 2 and so on, as ulong."""
    return Vector._made(context, lib.skl_index_view, context._handle, length)._as_view_of()


def index_view_like(model: Vector) -> Vector:
    """An index view with a vector's length and cuts."""
    return Vector._made(model.context, lib.skl_index_view_like, model._handle)._as_view_of()


def map_view(f: Function, x: Vector, *args: Further) -> Vector:
    """A view of map's result. A skeleton that takes it computes the elements in its own kernel."""
    view = Vector._made(x.context, lib.skl_map_view, f._handle, x._handle, pack(args), like=x.dtype)
    return view._as_view_of(x, args)


def zip_view(f: Function, x: Vector, y: Vector, *args: Further) -> Vector:
    """A view of zip's result."""
    handles = f._handle, x._handle, y._handle
    view = Vector._made(x.context, lib.skl_zip_view, *handles, pack(args), like=x.dtype)
    return view._as_view_of(x, y, args)
