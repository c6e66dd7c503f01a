"""Grids, scanners and scans, through skelter-osem's readers."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._context import Context
from ._library import Error, Path, c_string, check, choose, ffi, lib, text
from ._types import Array
from ._vector import read_part

_EVENT = np.dtype(
    [
        ("start", "f4", 3),
        ("end", "f4", 3),
        ("tof", "f4"),
        ("multiplicative", "f4"),
        ("additive", "f4"),
    ]
)
_PAIR = np.dtype(("u4", (2,)))


@dataclasses.dataclass(frozen=True)
class Grid:
    """Voxel (x, y, z) has its centre at center + ((x, y, z) - (size - 1) / 2) * voxel."""

    size: tuple[int, int, int]
    voxel: tuple[float, float, float]
    center: tuple[float, float, float] = (0, 0, 0)

    def __post_init__(self) -> None:
        for name in ("size", "voxel", "center"):
            object.__setattr__(self, name, tuple(np.broadcast_to(getattr(self, name), 3).tolist()))

    @property
    def affine(self) -> Array:
        """The 4 x 4 matrix from indices to mm, as NiBabel takes it."""
        matrix = np.diag([*self.voxel, 1.0])
        matrix[:3, 3] = self.center - (np.array(self.size) - 1) / 2 * self.voxel
        return matrix


def _copy(pointer: Any, dtype: str, *shape: int) -> Array | None:
    if not pointer:
        return None
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(ffi.buffer(pointer, size), dtype).reshape(shape).copy()


def pointer_to(array: Array | None, ctype: str) -> Any:
    return ffi.NULL if array is None else ffi.cast(ctype, array.ctypes.data)


@contextlib.contextmanager
def _opened(
    events: Path | None,
    scanner: Path | None,
    frame: tuple[float, float] | None = None,
    lmdat_fields: int = 0,
) -> Iterator[tuple[Any, str | None]]:
    """Yields the scan, and this rank's error message or None. The scan points to the C strings
    of the paths, which are kept alive here."""
    paths = [
        ffi.NULL if path is None else ffi.new("char[]", c_string(path))
        for path in (events, scanner)
    ]
    times = ffi.NULL if frame is None else ffi.new("double[2]", [frame[0], frame[1]])
    scan = ffi.new("python_scan **")
    try:
        is_open = lib.python_scan_open(*paths, times, lmdat_fields, scan)
        yield scan[0], None if is_open else text(lib.python_failure())
    finally:
        lib.python_scan_close(scan[0])


class Scanner:
    """Local. A scanner: "mmr", a file that skelter-osem's --scanner takes, or M x 3 crystals.

    Its pairs are at most `max_axial_difference` apart along z (0 for no limit), and at least
    `min_angle` radians apart around it. Both may be set."""

    def __init__(self, source: Path | ArrayLike) -> None:
        self.grid: Grid | None = None
        """The grid that skelter-osem takes by default, if the scanner comes from a file."""
        self.max_axial_difference = self.min_angle = 0.0
        self._ring_size = 0
        self._detector_pairs: Array | None = None
        self._ring_pairs: Array | None = None
        self._azimuths: Array | None = None
        self._normals: Array | None = None
        if isinstance(source, str) or hasattr(source, "__fspath__"):
            with _opened(None, source) as (scan, failure):  # type: ignore[arg-type]
                if failure:
                    raise Error(failure, "SKL_ERR_IO")
                self._take(lib.python_scan_describe(scan))
            return
        self._crystals = np.array(source, "f4", order="C")
        if self._crystals.ndim != 2 or self._crystals.shape[1] != 3:
            raise Error(f"the crystals have the shape {self._crystals.shape}, and must be M x 3")

    @property
    def crystals(self) -> Array:
        """M x 3 positions."""
        return self._crystals

    def _take(self, facts: Any) -> Scanner:
        pairs, grid = facts.scanner, facts.grid
        self._crystals = np.asarray(_copy(pairs.crystals, "f4", pairs.crystal_count, 3))
        self._normals = _copy(facts.normals, "f4", pairs.crystal_count, 3)
        self._azimuths = _copy(pairs.azimuths, "f4", pairs.crystal_count)
        self._ring_size = pairs.ring_size
        self._detector_pairs = _copy(pairs.detector_pairs, "u4", pairs.detector_pair_count, 2)
        self._ring_pairs = _copy(pairs.ring_pairs, "u4", pairs.ring_pair_count, 2)
        self.max_axial_difference, self.min_angle = pairs.max_axial_difference, pairs.min_angle
        if grid.size[0] > 0:
            fields: Any = map(tuple, (grid.size, grid.voxel, grid.center))
            self.grid = Grid(*fields)
        return self

    def _as_struct(self) -> Any:
        """An skl_pet_scanner that points to this object's arrays, and must not outlive it."""
        made = ffi.new("skl_pet_scanner *")
        made.crystals = pointer_to(self._crystals, "float(*)[3]")
        made.crystal_count = len(self._crystals)
        made.azimuths = pointer_to(self._azimuths, "float *")
        made.max_axial_difference, made.min_angle = self.max_axial_difference, self.min_angle
        if self._detector_pairs is not None and self._ring_pairs is not None:
            made.ring_size = self._ring_size
            made.detector_pairs = pointer_to(self._detector_pairs, "uint32_t(*)[2]")
            made.ring_pairs = pointer_to(self._ring_pairs, "uint32_t(*)[2]")
            made.detector_pair_count = len(self._detector_pairs)
            made.ring_pair_count = len(self._ring_pairs)
        return made


@dataclasses.dataclass
class Events:
    """This rank's share of a scan's prompts, in the file's order."""

    start: Array
    """N x 3, as is `end`."""
    end: Array
    index: Array
    """Each one's place among all ranks' events. index % S gives skelter-osem's subsets."""
    crystals: Array | None
    """N x 2 rows of the scanner's crystals; None if the file has only end points."""
    multiplicative: Array
    additive: Array
    tof: Array | None
    """The distance from a line's middle towards its end; None without time of flight."""
    tof_fwhm: float
    """In ps; 0 if the file does not say."""
    scanner: Scanner | None

    def __len__(self) -> int:
        return len(self.index)


def _take_chunk(state: Any, events: Any, crystals: Any) -> bool:
    chunks: list[tuple[Array, Array, int, int]] = ffi.from_handle(state)
    own, first = read_part(events, _EVENT)
    chunks.append((own, read_part(crystals, _PAIR).array, first, lib.skl_vector_length(events)))
    return True


ffi.def_extern("take_chunk", error=False)(_take_chunk)


def read(
    context: Context,
    path: Path,
    scanner: Path | None = None,
    frame: tuple[float, float] | None = None,
    lmdat_fields: str = "none",
) -> Events:
    """Reads the prompts of any file that skelter-osem reads, and gives each rank a share.

    `scanner`, `frame` in seconds, and `lmdat_fields` are as its options of those names."""
    fields = choose("lmdat_fields", lmdat_fields, ["none", "tof", "randoms", "tof,randoms"])
    chunks: list[tuple[Array, Array, int, int]] = []
    handle = context._handle
    with _opened(path, scanner, frame, fields) as (scan, failure):
        status = lib.skl_fail(handle, lib.SKL_ERR_IO, c_string(failure)) if failure else 0
        check(lib.skl_agree(handle, status))
        if not lib.python_scan_read(scan, handle, lib.take_chunk, ffi.new_handle(chunks)):
            raise Error(text(lib.python_failure()), "SKL_ERR_IO")
        facts = lib.python_scan_describe(scan)
        machine = Scanner(np.empty((0, 3)))._take(facts) if facts.scanner.crystal_count else None

    # Every chunk is cut between the ranks. So this rank's share of one starts after all earlier
    # chunks, at the rank's own first index within it.
    events, pairs, firsts, lengths = zip(*chunks)
    starts = np.cumsum([0, *lengths[:-1]]) + firsts
    index = np.concatenate([start + np.arange(len(own)) for start, own in zip(starts, events)])
    joined = np.concatenate(events)
    columns = {name: np.ascontiguousarray(joined[name]) for name in _EVENT.names or ()}
    tof = columns.pop("tof")
    return Events(
        **columns,
        index=index,
        crystals=np.concatenate(pairs) if facts.has_crystals else None,
        tof=tof if facts.has_tof else None,
        tof_fwhm=facts.tof_fwhm,
        scanner=machine,
    )
