"""The context, and how a job ends."""

from __future__ import annotations

import atexit
import sys
from collections.abc import Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._library import Error, c_string, check, ffi, lib, output, text
from ._objects import Function, Registry
from ._types import (
    Array,
    DType,
    as_elements,
    built_in_dtype,
    built_in_name,
    device_dtype,
    named_dtype,
    struct_source,
)
from ._vector import Vector

if TYPE_CHECKING:
    from typing_extensions import Self

_unfinalized: list[Context] = []


def _finalize_all() -> None:
    for context in reversed(_unfinalized.copy()):
        if not lib.python_mpi_has_ended():
            context._finalize()


def _abort_others(status: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    lib.python_abort_others(status)


def _install_exit_hooks() -> None:
    """Makes an uncaught exception end the job, since the other ranks would wait for this one for
    ever. A normal exit finalizes the contexts that are still open."""
    earlier_hook = sys.excepthook

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        earlier_hook(kind, error, trace)
        is_interactive = hasattr(sys, "ps1")
        if not is_interactive:
            _abort_others(1)

    sys.excepthook = report
    atexit.register(_finalize_all)


_install_exit_hooks()


def _spell_option(name: str, value: object) -> str:
    word = ("on" if value else "off") if isinstance(value, bool) else str(value)
    quote = "'" if '"' in word else '"'
    return f"{name}={quote}{word}{quote}"


class Context:
    """This rank's devices, as part of a job. Use it in a `with` statement, or close() it.

    `comm` is an mpi4py communicator, by default that of all ranks. The keywords are Skelter's
    options, such as device_type="gpu" or check=True. `errors` is "return" or "defer".
    """

    def __init__(self, comm: Any = None, *, errors: str = "return", **options: object) -> None:
        if errors not in ("return", "defer"):
            raise Error(f'errors is {errors!r}, and must be "return" or "defer" in Python')
        options["errors"] = errors
        words = " ".join(_spell_option(name, value) for name, value in options.items())
        fortran_comm = ffi.NULL if comm is None else ffi.new("int64_t *", comm.py2f())
        self._pointer = output("skl_context *", lib.python_init, fortran_comm, c_string(words))
        self.closed = False
        self.rank: int = lib.skl_rank(self._pointer)
        self.size: int = lib.python_rank_count(self._pointer)
        """The number of ranks."""
        self.device_count: int = lib.skl_device_count(self._pointer)
        """Over all ranks."""
        self.local_device_count: int = lib.skl_local_device_count(self._pointer)
        self._registry = Registry(self._pointer, self.option("check") == "on")
        self._structs: dict[str, DType] = {}
        self._cuda_devices: list[int] = []
        _unfinalized.append(self)

    # ---- Its life ----

    @property
    def _handle(self) -> Any:
        if self.closed:
            raise Error("this Context has been closed", "SKL_ERR_STATE")
        return self._pointer

    def _finalize(self) -> None:
        self.closed = True
        _unfinalized.remove(self)
        failure = self._registry.destroy_all()
        check(lib.skl_finalize(self._pointer))
        if failure:
            raise failure

    def close(self) -> None:
        """Waits for queued work, updates wrapped arrays, and destroys all of its objects."""
        if not self.closed:
            self._finalize()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """Closing is collective, and an exception may be this rank's alone. So after one, a
        context of several ranks is closed to the program, but finalized only at its end."""
        if error is None or self.size == 1:
            self.close()
        elif isinstance(error, SystemExit) and error.code not in (0, None):
            if not isinstance(error.code, int):
                print(error.code, file=sys.stderr)
            _abort_others(error.code if isinstance(error.code, int) else 1)
        self.closed = True

    def wait(self) -> None:
        """Waits until all ranks' queued work is done, and raises a failure of any of them."""
        check(lib.skl_wait(self._handle))

    # ---- Facts ----

    def option(self, name: str) -> str:
        """Local. The value of an option that is in force."""
        return text(output("const char *", lib.skl_option, self._handle, c_string(name)))

    def counter(self, name: str) -> int:
        """Local. A running total of this rank's, such as "bytes_to_host" or "collectives"."""
        return int(output("uint64_t", lib.skl_counter, self._handle, c_string(name)))

    def device_limit(self, name: str) -> int:
        """Local. The minimum over all devices, such as of "global_memory" or "work_group"."""
        return int(output("uint64_t", lib.skl_device_limit, self._handle, c_string(name)))

    def device_property(self, name: str, index: int = 0) -> str:
        """Local. A fact about one of this rank's devices, such as its "name" or "type"."""
        return text(
            output("const char *", lib.skl_device_property, self._handle, index, c_string(name))
        )

    def cuda_devices(self) -> list[int]:
        """CUDA's number for each of this rank's devices.

        The first call checks that every rank's devices can share memory with CUDA. If one cannot,
        it raises Error on all ranks, and the context can still be used without CUDA."""
        handle = self._handle
        if not self._cuda_devices:
            check(lib.skl_cuda_init(handle))
            self._cuda_devices = [
                output("int", lib.skl_cuda_get_device, handle, index)
                for index in range(self.local_device_count)
            ]
        return self._cuda_devices.copy()

    # ---- Types ----

    def define(self, name: str, dtype: DTypeLike) -> DType:
        """Names a structured dtype, for sources to use. Returns it with its fields placed as in C.

        Without this, a struct gets a name when a vector first holds it: see Vector.type."""
        struct = device_dtype(dtype)
        if not struct.names:
            raise Error(f"{struct} is no structured dtype with fields", "SKL_ERR_TYPE")
        source = struct_source(name, struct, self._name_nested(struct))
        check(lib.skl_define_type(self._handle, c_string(name), struct.itemsize, c_string(source)))
        self._structs[name] = struct
        return struct

    def _name_nested(self, struct: DType) -> dict[str, str]:
        """The type's name for each field that is itself a struct."""
        fields = {field: struct[field].base for field in struct.names or ()}
        return {field: self._resolve(dtype)[0] for field, dtype in fields.items() if dtype.names}

    def _dtype_of(self, name: str) -> DType:
        dtype = self._structs[name] if name in self._structs else built_in_dtype(name)
        if dtype is None:
            raise Error(f"the type {name} has no dtype; see Context.define", "SKL_ERR_TYPE")
        return dtype

    def _resolve(self, given: DTypeLike) -> tuple[str, DType]:
        """A type's name in OpenCL C and its dtype, given either. A new struct is defined."""
        if isinstance(given, str) and (given in self._structs or named_dtype(given) is not None):
            return given, self._dtype_of(given)
        dtype = device_dtype(given)
        names = [name for name, struct in self._structs.items() if struct == dtype]
        name = names[-1] if names else built_in_name(dtype)
        if name is None and dtype.names:
            self._name_nested(dtype)  # first, since nested structs use up numbers too
            name = f"struct{len(self._structs)}"
            self.define(name, dtype)
        if name is None:
            raise Error(f"OpenCL C has no type for {dtype}", "SKL_ERR_TYPE")
        return name, dtype

    # ---- Functions ----

    def function(self, source: str) -> Function:
        """Compiles OpenCL C, whose last function is the customising one."""
        return Function(
            self, output("skl_function *", lib.skl_function_create, self._handle, c_string(source))
        )

    def operator(self, source: str, identity: str | float) -> Function:
        """Compiles an associative function of two elements. Its identity is OpenCL C too."""
        return Function(
            self,
            output(
                "skl_function *",
                lib.skl_operator_create,
                self._handle,
                c_string(source),
                c_string(str(identity)),
            ),
        )

    # ---- Vectors ----

    def zeros(self, length: int, dtype: DTypeLike = "f4") -> Vector:
        """A block vector of zeros, which takes no memory until it is used.

        Here and elsewhere, dtype may also be the name of a type, such as "float4"."""
        name, dtype = self._resolve(dtype)
        return Vector._made(
            self, lib.skl_vector_create, self._handle, c_string(name), length, like=dtype
        )

    def zeros_per_device(self, count: int, dtype: DTypeLike = "f4") -> Vector:
        """The same, with `count` elements on every device."""
        name, dtype = self._resolve(dtype)
        return Vector._made(
            self, lib.skl_vector_create_per_device, self._handle, c_string(name), count, like=dtype
        )

    def zeros_cut(self, cuts: Sequence[int], dtype: DTypeLike = "f4") -> Vector:
        """The same, where device d holds from cuts[d] to before cuts[d + 1]."""
        if len(cuts) != self.device_count + 1:
            raise Error(
                f"there are {len(cuts)} cuts, and {self.device_count} devices need one more"
            )
        name, dtype = self._resolve(dtype)
        return Vector._made(
            self,
            lib.skl_vector_create_cut,
            self._handle,
            c_string(name),
            [int(cut) for cut in cuts],
            like=dtype,
        )

    def vector(
        self, values: ArrayLike, dtype: DTypeLike = None, distribution: str = "block"
    ) -> Vector:
        """A copy of an array that is the same on every rank, flattened in C order."""
        kind = np.asarray(values).dtype if dtype is None else dtype
        elements = as_elements(values, self._resolve(kind)[1])
        made = self.zeros(len(elements), kind).distribute(distribution)
        made.write(elements)
        return made

    def wrap(
        self, array: Array, dtype: DTypeLike = None, counts: Sequence[int] | None = None
    ) -> Vector:
        """A block vector of each rank's own array, without a copy. `counts` cuts it between this
        rank's devices.

        From now on the array is up to date, and may be touched, only within Vector.acquire, and
        after the vector or the context is closed. One that is not writeable gives a read-only vector.
        """
        name, dtype = self._resolve(array.dtype if dtype is None else dtype)
        if array.dtype != dtype.base or not (array.flags.c_contiguous and array.flags.aligned):
            raise Error(
                f"wrap needs a contiguous array of {dtype.base}; astype() makes one", "SKL_ERR_TYPE"
            )
        count = len(as_elements(array, dtype))
        call, size = (
            lib.skl_vector_wrap if array.flags.writeable else lib.skl_vector_wrap_const,
            count,
        )
        if counts is not None:
            if (
                len(counts) != self.local_device_count
                or sum(counts) != count
                or not array.flags.writeable
            ):
                raise Error("counts needs a writeable array, and its share for each local device")
            call, size = lib.skl_vector_wrap_cut, ffi.new("uint64_t[]", [int(n) for n in counts])
        data = ffi.cast("void *", array.ctypes.data)
        return Vector._made(
            self, call, self._handle, c_string(name), data, size, like=dtype, memory=array
        )
