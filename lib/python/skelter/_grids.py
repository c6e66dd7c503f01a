"""The skeletons that see a vector as a grid.

As in C, axis 0 is the fastest. It is the last axis of the NumPy array that the vector came from."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._arguments import Further, pack
from ._library import Error, c_string, check, choose, lib
from ._objects import Function
from ._skeletons import handle_of, output_for, result_type
from ._vector import Vector

_BOUNDARIES = ["constant", "clamp", "periodic", "mirror", "reflect"]


class Axis(NamedTuple):
    """How long an axis is, how far a window reaches along it, and what it finds past the ends:
    "constant", "clamp", "periodic", "mirror" (which repeats the edge) or "reflect"."""

    extent: int
    radius: int = 1
    boundary: str = "constant"


class Scale(NamedTuple):
    """Cell j of `extent` has its window centred on the input's (j * step + offset) // repeat."""

    extent: int
    step: int = 1
    offset: int = 0
    repeat: int = 1


def _c_axes(axes: Sequence[Axis]) -> list[tuple[int, int, int]]:
    return [
        (extent, radius, choose("boundary", boundary, _BOUNDARIES))
        for extent, radius, boundary in axes
    ]


def stencil(
    f: Function,
    x: Vector,
    axes: Sequence[Axis],
    *args: Further,
    outside: str | None = None,
    out: Vector | None = None,
) -> Vector | Any:
    """f of the window around each cell. `outside` is OpenCL C for a "constant" boundary's value."""
    out = output_for(f, x) if out is None else out
    grid = len(axes), _c_axes(axes)
    check(
        lib.skl_stencil(f._handle, x._handle, *grid, c_string(outside), pack(args), handle_of(out))
    )
    return out


def resample(
    f: Function,
    x: Vector,
    axes: Sequence[Axis],
    scales: Sequence[Scale],
    *args: Further,
    outside: str | None = None,
    out: Vector | None = None,
) -> Vector | Any:
    """A stencil to a grid of another size. `axes` describe x."""
    if len(scales) != len(axes):
        raise Error(f"there are {len(scales)} scales for {len(axes)} axes")
    if out is None and (name := result_type(f)):
        out = x._with_length(math.prod(scale[0] for scale in scales), name)
    grid = len(axes), _c_axes(axes), [tuple(Scale(*scale)) for scale in scales]
    check(
        lib.skl_resample(f._handle, x._handle, *grid, c_string(outside), pack(args), handle_of(out))
    )
    return out
