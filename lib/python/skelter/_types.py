"""NumPy's dtypes and OpenCL C's types."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._library import Error

Array = NDArray[Any]
DType = np.dtype[Any]

_CODES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
_NAMES = {np.dtype(code): name for name, code in _CODES.items()}
_NAMES |= {np.dtype("c8"): "float2", np.dtype("c16"): "double2"}
_LANES = (2, 4, 8, 16)


def built_in_dtype(name: str) -> DType | None:
    """float4 is a row of four floats. float3 is one too, as it has the same size."""
    found = re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", name)
    if not found or found[1] not in _CODES:
        return None
    lanes = 4 if found[2] == "3" else int(found[2] or 1)
    return np.dtype((_CODES[found[1]], (lanes,) if lanes > 1 else ()))


def named_dtype(given: DTypeLike) -> DType | None:
    """The dtype of a name that OpenCL C knows, or None. So "float" and "int" have 32 bits. Names
    with a number that NumPy knows too, such as "int8" and "float16", keep NumPy's meaning."""
    if not isinstance(given, str) or re.fullmatch("u?int(8|16)|float16", given):
        return None
    return built_in_dtype(given)


def built_in_name(dtype: DType) -> str | None:
    if dtype.subdtype is None:
        return _NAMES.get(dtype)
    is_vector = dtype.base.kind in "iuf" and dtype.ndim == 1 and dtype.shape[0] in _LANES
    return f"{_NAMES[dtype.base]}{dtype.shape[0]}" if is_vector and dtype.base in _NAMES else None


def device_dtype(given: DTypeLike) -> DType:
    """The same values in this machine's byte order, and with a struct's fields placed as in C."""
    dtype = np.dtype(given)
    if dtype.subdtype:
        return np.dtype((device_dtype(dtype.base), dtype.shape))
    if dtype.names is not None:
        fields: Any = dtype.fields
        return np.dtype([(name, device_dtype(fields[name][0])) for name in dtype.names], align=True)
    return np.dtype("u1") if dtype.kind == "b" else dtype.newbyteorder("=")


def struct_source(name: str, dtype: DType, nested_names: dict[str, str]) -> str:
    """A field's type is in nested_names if it is a struct itself. OpenCL C would align a float2
    otherwise than NumPy does, so rows and complex numbers become arrays."""
    fields = []
    for field in dtype.names or ():
        base, shape = dtype[field].base, dtype[field].shape
        if base.kind == "c":
            base, shape = np.dtype(f"f{base.itemsize // 2}"), (*shape, 2)
        kind = nested_names.get(field) or _NAMES.get(base)
        if kind is None or not re.fullmatch(r"[A-Za-z_]\w*", field, re.ASCII):
            raise Error(f"OpenCL C can have no field {field!r} of {base}", "SKL_ERR_TYPE")
        fields.append(f"{kind} {field}{''.join(f'[{extent}]' for extent in shape)};")
    return f"typedef struct {{ {' '.join(fields)} }} {name};"


def as_elements(values: ArrayLike, dtype: DType) -> Array:
    """A contiguous array with one element for each index of its first axis. Values are converted
    as an assignment in NumPy would, but complex numbers and structs are never taken apart."""
    given = dtype.base
    if hasattr(values, "dtype"):  # which need not be NumPy's, as with a tensor of PyTorch
        values = np.asarray(values)
        given = values.dtype
    if given.names != dtype.names or (given.kind == "c" and dtype.base.kind != "c"):
        raise Error(f"an array of {given} cannot stand for elements of {dtype}", "SKL_ERR_TYPE")
    array = np.ascontiguousarray(values, dtype.base)
    if dtype.shape and array.shape[-1:] != dtype.shape:
        raise Error(f"the last axis has {array.shape[-1]} values, and an element {dtype.shape[0]}")
    return array.reshape(-1, *dtype.shape)
