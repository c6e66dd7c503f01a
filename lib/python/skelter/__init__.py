"""Skelter: algorithmic skeletons on every device of every rank of an MPI job.

    with skelter.Context() as context:
        x = context.vector(numpy.arange(1000, dtype="f4"))
        add = context.operator("float add(float x, float y) { return x + y; }", "0")
        total = skelter.reduce(add, x)

Every call is collective unless its description says "local": all ranks of the context make it, in
the same order. The skeletons have their C names without skl_, and skelter.h has their guarantees.
"""

from ._arguments import (
    Argument,
    around,
    each,
    local,
    own,
    own_count,
    own_first,
    value,
    whole,
)
from ._context import Context
from ._dlpack import CudaPart
from ._grids import Axis, Scale, resample, stencil
from ._library import Error, version
from ._objects import Function
from ._patterns import (
    Pattern,
    gather,
    gather_view,
    migrate,
    reduce_by_index,
    reduce_by_key,
    scatter,
)
from ._skeletons import (
    all_pairs,
    filter,
    index_view,
    index_view_like,
    launch,
    launch_range,
    map,
    map_view,
    reduce,
    reduce_into,
    scan,
    scan_inclusive,
    sort,
    sort_own,
    zip,
    zip_view,
)
from ._vector import Part, Vector

__version__ = version()

__all__ = [
    "Argument",
    "Axis",
    "Context",
    "CudaPart",
    "Error",
    "Function",
    "Part",
    "Pattern",
    "Scale",
    "Vector",
    "all_pairs",
    "around",
    "each",
    "filter",
    "gather",
    "gather_view",
    "index_view",
    "index_view_like",
    "launch",
    "launch_range",
    "local",
    "map",
    "map_view",
    "migrate",
    "own",
    "own_count",
    "own_first",
    "reduce",
    "reduce_by_index",
    "reduce_by_key",
    "reduce_into",
    "resample",
    "scan",
    "scan_inclusive",
    "scatter",
    "sort",
    "sort_own",
    "stencil",
    "value",
    "whole",
    "zip",
    "zip_view",
]
