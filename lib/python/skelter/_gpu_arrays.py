"""Copies between a vector and an array of PyTorch or CuPy, within a GPU.

OpenCL cannot address those libraries' memory, so the data must be copied once each way. The array's
own library does it, to or from a lent part. It thus takes care of strides, dtypes and the order of
its streams, and a result is an ordinary array of that library, which outlives the context.

Neither library is imported here: a program that has such an array has imported it already.
"""

from __future__ import annotations

import sys
from typing import Any, Protocol

from ._dlpack import CUDA, CudaPart
from ._library import check, ffi, lib
from ._vector import Vector


class GpuArray(Protocol):
    """A torch.Tensor or a cupy.ndarray."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


def _is_instance(array: object, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def _is_tensor(array: object) -> bool:
    return _is_instance(array, "torch", "Tensor")


def is_on_gpu(array: Any) -> bool:
    """Whether it is an array of PyTorch or CuPy on an NVIDIA GPU."""
    if _is_tensor(array):
        return bool(array.__dlpack_device__()[0] == CUDA)
    return _is_instance(array, "cupy", "ndarray")


def find_mistake(name: str, array: Any, device: int) -> str | None:
    """Why the array cannot be copied to floats on that device, if it cannot."""
    found = array.__dlpack_device__()[1]
    if found != device:
        return f"{name} is on CUDA device {found}, and must be on this rank's first, {device}"
    if "complex" in str(array.dtype):
        return f"{name} has the dtype {array.dtype}, and must be real"
    return None


def _wrap(part: CudaPart, like: GpuArray) -> Any:
    if not _is_tensor(like):
        return sys.modules["cupy"].from_dlpack(part)
    # A tensor that is made in inference mode could not be written outside it later.
    with sys.modules["torch"].inference_mode(False):
        return sys.modules["torch"].from_dlpack(part)


class SharedVector:
    """A vector of floats whose part on this rank's first device is copied to and from arrays.

    Wrapping a part in an array takes longer than copying it, and the GPU is idle meanwhile. So the
    array is kept for later loans, for as long as the part stays at the same address. The array
    holds on to its memory, so nothing else can have come to lie there.

    Vector.acquire_cuda would not do: it marks a part that is lent for reading as read-only, and the
    kept array may be written in a later loan."""

    def __init__(self, vector: Vector) -> None:
        self.vector = vector
        self._parts = ffi.new("skl_cuda_part[]", vector.context.local_device_count)
        self._array: Any = None
        self._array_key: tuple[bool, Any, int] | None = None

    def _lent_array(self, like: GpuArray) -> Any:
        """The part that is on loan, as an array of the same library as `like`."""
        key = _is_tensor(like), self._parts[0].data, self._parts[0].count
        if key != self._array_key:
            device = self.vector.context.cuda_devices()[0]
            part = CudaPart(self._parts[0], self.vector.dtype, device, is_read_only=False)
            self._array, self._array_key = _wrap(part, like), key
            part._end_loan()
        return self._array

    def write(self, array: Any, *, is_whole: bool) -> None:
        """Takes the array's values in C order. They are those of the whole vector, or of the part."""
        handle = self.vector._handle
        check(lib.skl_cuda_acquire(handle, lib.SKL_WRITE, self._parts))
        try:
            first = self._parts[0].first if is_whole else 0
            wanted = slice(first, first + self._parts[0].count)
            if _is_tensor(array):
                self._lent_array(array).copy_(array.detach().reshape(-1)[wanted])
            else:
                with array.device:  # CuPy works on the current device only
                    self._lent_array(array)[...] = array.reshape(-1)[wanted]
        finally:
            check(lib.skl_vector_release(handle))

    def read(self, shape: tuple[int, ...], like: Any) -> Any:
        """A new array of the same library as `like`, with the part's values."""
        handle = self.vector._handle
        check(lib.skl_cuda_acquire(handle, lib.SKL_READ, self._parts))
        try:
            if _is_tensor(like):
                return self._lent_array(like).reshape(shape).clone()
            with like.device:
                return self._lent_array(like).reshape(shape).copy()
        finally:
            check(lib.skl_vector_release(handle))
