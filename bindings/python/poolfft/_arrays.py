"""Boxes, and the user's arrays as addresses and strides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import ArgumentError

Index3: TypeAlias = tuple[int, int, int]
Strides: TypeAlias = tuple[int, ...]

_DLPACK_HOST = (1, 3)  # Plain and pinned.
_DLPACK_CUDA = (2, 13)  # Plain and managed.
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class Box(NamedTuple):
    """The points from `start` up to, but without, `start + shape`, with a value for each axis."""

    start: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def slices(self) -> tuple[slice, ...]:
        """`grid[box.slices]` is this part of a whole grid."""
        return tuple(slice(start, start + length) for start, length in zip(self.start, self.shape))


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


class Operand(NamedTuple):
    address: int
    #: In elements, and 0 along the axes where they make no difference.
    strides: Strides
    on_device: bool
    owner: object
    #: Along a leading axis, the fields and the bytes between them.
    fields: int = 1
    distance: int = 0

    @property
    def run(self) -> tuple[int, int, int]:
        return self.address, self.fields, self.distance


class Exported(NamedTuple):
    """What DLPack tells of an array. Strides are in elements."""

    address: int
    shape: tuple[int, ...]
    strides: Strides
    type_name: str
    on_device: bool
    owner: _core.Tensor


def significant(shape: Sequence[int], strides: Sequence[int]) -> Strides:
    return tuple(stride if length > 1 and 0 not in shape else 0 for length, stride in zip(shape, strides))


def filled(shape: Sequence[int], strides: Strides) -> Strides:
    """Undoes `significant` as for a dense array, which plans have fast paths for."""
    result = list(strides)
    inner = 1
    for axis in reversed(range(len(shape))):
        result[axis] = strides[axis] or inner
        inner = max(inner, abs(result[axis]) * shape[axis])
    return tuple(result)


def address_of(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def element_strides(array: NDArray[Any]) -> Strides | None:
    """None unless the elements are aligned, and whole elements apart."""
    strides = significant(array.shape, array.strides)
    if not array.flags.aligned or any(stride % array.itemsize for stride in strides):
        return None
    return tuple(stride // array.itemsize for stride in strides)


def are_nested(shape: Sequence[int], strides: Strides) -> bool:
    """Whether each stride steps over all that the shorter ones reach, as plans need."""
    covered = 1
    for stride, length in sorted(zip(map(abs, strides), shape)):
        if length > 1 and stride < covered:
            return False
        covered += stride * (length - 1)
    return True


def _is_immutable(array: Any, axes: int) -> bool:
    """JAX and TensorFlow export their arrays as writable, but refuse even an assignment to no element."""
    try:
        if hasattr(array, "__getitem__") and axes > 0:
            array[0:0, ...] = 0
    except Exception as error:
        return isinstance(error, TypeError)
    return False


def has_hidden_signs(array: Any) -> bool:
    """PyTorch only notes that a view is conjugated or negated, and DLPack has no word for that."""
    return hasattr(array, "is_conj") and bool(array.is_conj() or array.is_neg())


def is_on_device(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and int(array.__dlpack_device__()[0]) not in _DLPACK_HOST


def export(name: str, array: Any, stream: int, is_written: bool) -> Exported:
    if not hasattr(array, "__dlpack_device__"):
        raise ArgumentError(f"{name} is a {type(array).__name__}, not a NumPy array or one with DLPack")
    if has_hidden_signs(array):
        raise ArgumentError(f"{name} is a conjugated or negated view")
    device = int(array.__dlpack_device__()[0])
    if device not in _DLPACK_HOST + _DLPACK_CUDA:
        raise ArgumentError(
            f"{name} is on DLPack device type {device}; only host and CUDA memory can be used"
        )
    # The array's library then orders its own work before ours. DLPack calls CUDA's default stream 1.
    order = {"stream": stream or 1} if device in _DLPACK_CUDA else {}
    try:
        try:
            capsule = array.__dlpack__(**order, max_version=(1, 0), copy=False)
        except TypeError:
            capsule = array.__dlpack__(**order)
        tensor = _core.Tensor(capsule)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f"{name} cannot be shared by DLPack: {error}") from error
    address, shape, strides, code, bits, is_writable = tensor.layout()
    if is_written and (not is_writable or _is_immutable(array, len(shape))):
        raise ArgumentError(f"{name} is read-only")
    type_name = f"{_DLPACK_KINDS.get(code, 'unknown')}{bits}"
    return Exported(address, tuple(shape), tuple(strides), type_name, device in _DLPACK_CUDA, tensor)


def type_of(name: str, array: object, stream: int) -> np.dtype[Any]:
    try:
        dtype = (
            array.dtype
            if isinstance(array, np.ndarray)
            else np.dtype(export(name, array, stream, False).type_name)
        )
    except TypeError as error:
        raise ArgumentError(f"{name} has a type that NumPy lacks: {error}") from None
    if dtype.hasobject or dtype.itemsize == 0:
        raise ArgumentError(f"{name} holds {dtype}, which are no plain values")
    return dtype


def operand(
    name: str,
    array: object,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    is_written: bool,
    stream: int,
    is_batch: bool,
) -> Operand:
    """Checks an array of a call, and never copies it. A batch has a leading axis of any length."""
    found_type: object
    if isinstance(array, np.ndarray):
        owner: object = array
        address, found_shape, strides = address_of(array), array.shape, element_strides(array)
        found_type, on_device = array.dtype, False
        if is_written and not array.flags.writeable:
            raise ArgumentError(f"{name} is read-only")
    else:
        address, found_shape, steps, found_type, on_device, owner = export(name, array, stream, is_written)
        strides = significant(found_shape, steps)

    if found_type != (dtype.name if isinstance(found_type, str) else dtype):
        raise ArgumentError(f"{name} holds {found_type}, but the plan needs {dtype}")
    fields = found_shape[0] if is_batch and found_shape else 1
    wanted = (fields, *shape) if is_batch else shape
    if found_shape != wanted and not (0 in found_shape and 0 in shape):
        whose = "a batch in its box" if is_batch else "its box"
        raise ArgumentError(f"{name} has the shape {found_shape}, but {whose} has {wanted}")
    if 0 in wanted:
        return Operand(0, (0,) * len(shape), on_device, owner, fields)
    if strides is None:
        raise ArgumentError(f"{name} is misaligned, or has strides that are not whole elements")
    if not are_nested(wanted, strides):
        raise ArgumentError(f"{name} has elements that overlap, as a broadcast array does")
    return Operand(
        address, strides[is_batch:], on_device, owner, fields, strides[0] * dtype.itemsize * is_batch
    )
