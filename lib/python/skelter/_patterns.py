"""Index patterns, keys and migration."""

from __future__ import annotations

from typing import Any

from ._arguments import Further, pack
from ._library import c_string, check, ffi, lib, output
from ._objects import Function, Owned
from ._vector import Vector


class Pattern(Owned):
    """Gives each position i of a source an index p(i) into a target. It is analysed once.

    Here p(i) is indices[i], and the target is shaped like `target`. See also Pattern.runs."""

    def __init__(self, indices: Vector, target: Vector) -> None:
        self._create(lib.skl_pattern_create, indices, target, source=indices, target=target)

    @classmethod
    def runs(cls, counts: Vector, source: Vector) -> Pattern:
        """p is 0 for the first counts[0] positions of `source`, 1 for the next counts[1], and so on."""
        made = cls.__new__(cls)
        made._create(lib.skl_pattern_create_runs, counts, source, source=source, target=counts)
        return made

    def _create(
        self, call: Any, first: Vector, second: Vector, source: Vector, target: Vector
    ) -> None:
        handle = output("skl_pattern *", call, first._handle, second._handle)
        super().__init__(first.context, handle, lib.skl_pattern_destroy)
        # These only record lengths and cuts for the outputs. They are never used, so take no memory.
        self._source_shape, self._target_shape = source._like("uchar"), target._like("uchar")


def _shaped(shape: Vector, x: Vector) -> Vector:
    """A new vector with the length and cuts of `shape`, and the type of x."""
    return Vector._made(
        x.context, lib.skl_vector_create_like, shape._handle, c_string(x.type), like=x.dtype
    )


def gather(pattern: Pattern, x: Vector, *, out: Vector | None = None) -> Vector:
    """out[i] = x[p(i)]."""
    out = _shaped(pattern._source_shape, x) if out is None else out
    check(lib.skl_gather(pattern._handle, x._handle, out._handle))
    return out


def gather_view(pattern: Pattern, x: Vector) -> Vector:
    """A view of gather's result."""
    view = Vector._made(x.context, lib.skl_gather_view, pattern._handle, x._handle, like=x.dtype)
    return view._as_view_of(x)


def scatter(pattern: Pattern, x: Vector, *, out: Vector | None = None) -> Vector:
    """out[p(i)] = x[i]. Of equal indices the last wins. Other elements stay, or are 0."""
    out = _shaped(pattern._target_shape, x) if out is None else out
    check(lib.skl_scatter(pattern._handle, x._handle, out._handle))
    return out


def reduce_by_index(
    op: Function, pattern: Pattern, x: Vector, *args: Further, out: Vector | None = None
) -> Vector:
    """out[j] is op over the x[i] with p(i) = j, in order, or the identity."""
    out = _shaped(pattern._target_shape, x) if out is None else out
    check(lib.skl_reduce_by_index(op._handle, pattern._handle, x._handle, pack(args), out._handle))
    return out


def reduce_by_key(op: Function, keys: Vector, x: Vector, *args: Further) -> tuple[Vector, Vector]:
    """The distinct integer keys, ascending, and for each the op over its elements of x."""
    distinct = ffi.new("skl_vector **")
    handles = op._handle, keys._handle, x._handle
    sums = Vector._made(
        x.context, lib.skl_reduce_by_key, *handles, pack(args), distinct, like=x.dtype
    )
    return Vector(x.context, distinct[0]), sums


def migrate(index: Function, x: Vector, model: Vector, *args: Further) -> Vector:
    """x's elements, each on the device that holds model[index(element)]."""
    return Vector._made(
        x.context,
        lib.skl_migrate,
        index._handle,
        x._handle,
        pack(args),
        model._handle,
        like=x.dtype,
    )
