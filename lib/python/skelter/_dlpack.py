"""A vector's parts on NVIDIA GPUs, as DLPack hands them to PyTorch, CuPy and their like."""

from __future__ import annotations

import ctypes
from typing import Any

from ._library import Error, ffi, lib
from ._types import DType

CUDA = 2
"""DLPack's number for this kind of device."""

_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5}  # DLPack's, for NumPy's kinds

# cffi cannot return a Python object, and would give up the interpreter's lock for the call.
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def _address(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def _describe(dtype: DType) -> dict[str, int]:
    """An OpenCL vector is a row of its values. DLPack has no structs, so one is a row of bytes."""
    if dtype.names:
        return {"type_code": _TYPE_CODES["u"], "type_bits": 8, "row_length": dtype.itemsize}
    return {
        "type_code": _TYPE_CODES[dtype.base.kind],
        "type_bits": 8 * dtype.base.itemsize,
        "row_length": dtype.shape[0] if dtype.shape else 0,
    }


class CudaPart:
    """One device's elements, from Vector.acquire_cuda. Give it to a library's from_dlpack."""

    def __init__(self, part: Any, dtype: DType, device: int, is_read_only: bool) -> None:
        self.first: int = part.first
        """The index of its first element in the whole vector."""
        self.device = device
        """CUDA's number for its GPU."""
        self._count: int = part.count
        self._dtype = dtype
        self._is_read_only = is_read_only
        self._part = ffi.new("skl_cuda_part *", part)
        # The vector may be closed during the loan, so the part holds on to the memory by itself.
        lib.skl_cuda_memory_retain(part.memory)
        self._memory = ffi.gc(self._part.memory, lib.skl_cuda_memory_release)

    def _end_loan(self) -> None:
        self._part = None
        ffi.release(self._memory)

    def __len__(self) -> int:
        return self._count

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Skelter's work ended before the loan began, so `stream` has nothing to wait for."""
        if self._part is None:
            raise Error("this CudaPart's `with` block has ended", "SKL_ERR_STATE")
        if stream is not None and not isinstance(stream, int):
            raise TypeError(f"the stream is a {type(stream).__name__}, and must be an int or None")
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a CudaPart is lent only where it is; copy the array that it gives")

        is_versioned = max_version is not None and max_version[0] >= 1
        tensor_format = ffi.new("python_tensor_format *", _describe(self._dtype))
        tensor_format.device = self.device
        tensor_format.is_versioned = is_versioned
        tensor_format.is_read_only = self._is_read_only
        tensor = lib.python_tensor_create(self._part, tensor_format)
        if not tensor:
            raise MemoryError("there is no memory for a DLPack tensor")
        return _new_capsule(
            _address(tensor),
            _address(lib.python_capsule_name(is_versioned)),
            _address(ffi.addressof(lib, "python_capsule_destroy")),
        )
