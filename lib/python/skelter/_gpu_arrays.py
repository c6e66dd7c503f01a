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


def copy_to_part(array: Any, first: int, part: CudaPart) -> None:
    """Fills the part with the array's values in C order, from the one at index `first` on."""
    wanted = slice(first, first + len(part))
    if _is_tensor(array):
        sys.modules["torch"].from_dlpack(part).copy_(array.detach().reshape(-1)[wanted])
    else:
        with array.device:  # CuPy works on the current device only
            sys.modules["cupy"].from_dlpack(part)[...] = array.reshape(-1)[wanted]


def copy_from_part(part: CudaPart, shape: tuple[int, ...], like: Any) -> Any:
    """A new array of the same library as `like`, with the part's values."""
    if _is_tensor(like):
        return sys.modules["torch"].from_dlpack(part).reshape(shape).clone()
    with like.device:
        return sys.modules["cupy"].from_dlpack(part).reshape(shape).copy()
