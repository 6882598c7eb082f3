"""The host arrays of other libraries, such as PyTorch, as NumPy's and back."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _memory
from ._errors import ArgumentError


def is_foreign(array: object) -> bool:
    return hasattr(type(array), "__dlpack_device__") and not isinstance(array, (np.ndarray, np.generic))


def shared(name: str, array: Any, is_written: bool) -> NDArray[Any]:
    """The same memory. It is writable only if `is_written`."""
    if not is_written and _arrays.has_hidden_signs(array):
        array = array.resolve_conj().resolve_neg()
    memory = _arrays.export(name, array, 0, is_written)
    if memory.on_device:
        raise ArgumentError(f"{name} is on a GPU; these functions take host arrays, and a Plan takes both")
    is_expanded = any(stride == 0 and length > 1 for stride, length in zip(memory.strides, memory.shape))
    if is_written and is_expanded and 0 not in memory.shape:
        raise ArgumentError(f"{name} has elements that overlap, as a broadcast array does")
    try:
        dtype = np.dtype("bool" if memory.type_name == "bool8" else memory.type_name)
    except TypeError:
        raise TypeError(f"{name} holds {memory.type_name}, which NumPy does not have") from None
    byte_strides = [stride * dtype.itemsize for stride in memory.strides]
    view = _memory.view(memory.address, memory.shape, byte_strides, dtype, memory.owner)
    if not is_written:
        view.flags.writeable = False
    return view


def converted(name: str, array: Any) -> NDArray[Any]:
    """As `numpy.asarray`, and by DLPack where that would fail."""
    if is_foreign(array) and (not hasattr(array, "__array__") or _arrays.has_hidden_signs(array)):
        return shared(name, array, False)
    return np.asarray(array)


def like(model: Any, result: NDArray[Any]) -> Any:
    """`result` as the kind of array that `model` is, where its library can be found."""
    if hasattr(model, "__array_namespace__"):
        namespace = model.__array_namespace__()
    else:
        packages = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(model).__mro__)
        namespace = next((package for package in packages if hasattr(package, "from_dlpack")), np)
    # Without an axis to transform, it is still the view of the input.
    return namespace.from_dlpack(result if result.flags.writeable else result.copy())
