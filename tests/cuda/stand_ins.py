"""As much of PyTorch and CuPy as the package and its tests use, for the stand-in for libcuda.

That driver's pointers are the host's. So from_dlpack relabels a capsule as the CPU's, and has NumPy
read it. The tensor's layout and its deleter thus meet a real consumer."""

import contextlib
import ctypes
from types import ModuleType, SimpleNamespace

import numpy as np

CPU, CUDA = 1, 2
DEVICE_OFFSETS = {b"dltensor": 8, b"dltensor_versioned": 40}

capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class OnHost:
    """A part as a producer on the CPU."""

    def __init__(self, part):
        self.part = part

    def __dlpack_device__(self):
        return CPU, 0

    def __dlpack__(self, **request):
        capsule = self.part.__dlpack__(**request | {"stream": 1})
        name = capsule_name(capsule)
        address = capsule_pointer(capsule, name) + DEVICE_OFFSETS[name]
        device = (ctypes.c_int32 * 2).from_address(address)
        assert tuple(device) == self.part.__dlpack_device__() == (CUDA, self.part.device)
        device[:] = [CPU, 0]
        return capsule


def view_of(part):
    """NumPy marks some capsules' arrays as read-only, which neither library does."""
    array = np.from_dlpack(OnHost(part))
    interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


class Device:
    """As CuPy's: one is current, and `with` changes it."""

    current = 0

    def __init__(self, number):
        self.id = number

    def use(self):
        Device.current = self.id

    def __enter__(self):
        self.earlier, Device.current = Device.current, self.id

    def __exit__(self, *_):
        Device.current = self.earlier


class Array:
    """What the two libraries' arrays have in common. NumPy cannot take one by itself."""

    def __init__(self, values, device):
        self.values, self.device = values, Device(device)
        self.shape, self.dtype = values.shape, values.dtype

    def derive(self, values):
        return type(self)(values, self.device.id)

    def __array__(self, *_, **__):
        raise TypeError("an array on a GPU is not copied to the host implicitly")

    def __dlpack_device__(self):
        return CUDA, self.device.id

    def __getitem__(self, key):
        return self.derive(self.values[key])

    def __setitem__(self, key, other):
        assert other.device.id == self.device.id
        self.values[key] = other.values

    def __imul__(self, factor):
        self.values *= factor
        return self

    def reshape(self, shape):
        return self.derive(self.values.reshape(shape))


class Tensor(Array):
    def detach(self):
        return self

    def clone(self):
        return self.derive(self.values.copy())

    def copy_(self, other):
        self[...] = other

    def permute(self, *axes):
        return self.derive(self.values.transpose(axes))

    def cpu(self):
        return SimpleNamespace(numpy=self.values.copy)


class CupyArray(Array):
    def copy(self):
        assert self.device.id == Device.current
        return self.derive(self.values.copy())

    def transpose(self, *axes):
        return self.derive(self.values.transpose(axes))

    def get(self):
        return self.values.copy()


def cupy_from_dlpack(part):
    assert part.device == Device.current
    return CupyArray(view_of(part), part.device)


def no_effect(*_, **__):
    return contextlib.nullcontext()


TORCH, CUPY = ModuleType("torch"), ModuleType("cupy")
vars(TORCH).update(
    Tensor=Tensor,
    inference_mode=no_effect,
    from_dlpack=lambda part: Tensor(view_of(part), part.device),
    as_tensor=lambda array, device: Tensor(array.copy(), int(device.removeprefix("cuda:"))),
    cuda=SimpleNamespace(
        is_available=lambda: True, device=Device, stream=no_effect, Stream=no_effect
    ),
)
vars(CUPY).update(
    ndarray=CupyArray,
    from_dlpack=cupy_from_dlpack,
    asarray=lambda array: CupyArray(array.copy(), Device.current),
    cuda=SimpleNamespace(Device=Device, Stream=no_effect),
)
