"""NumPy arrays on memory that NumPy did not allocate.

Fresh pages cost more to fault in than to transform. So large results get huge pages, and those of a dropped
result serve the next one.
"""

from __future__ import annotations

import contextlib
import functools
import math
import mmap
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error

_HUGE_PAGE = 2 << 20
_CACHE_LINE = 64
#: Below this, aligning an array takes longer than it saves.
_LEAST_ALIGNED = 32 << 10

# Enough for a loop with a spectrum and a field. A deque needs no lock, which a finalizer could not take.
_spare: deque[mmap.mmap] = deque(maxlen=2)


class _Exporter:
    """The base of an array, which keeps `owner` alive for as long as any view of it."""

    def __init__(self, interface: dict[str, object], owner: object) -> None:
        self.__array_interface__ = interface
        self._owner = owner


def view(
    address: int, shape: Sequence[int], byte_strides: Sequence[int], dtype: np.dtype[Any], owner: object
) -> NDArray[Any]:
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": tuple(shape),
        "strides": tuple(byte_strides),
        "typestr": dtype.str,
    }
    return np.asarray(_Exporter(interface, owner))


def _advise(pages: mmap.mmap, advice: str) -> None:
    with contextlib.suppress(AttributeError, OSError):
        pages.madvise(getattr(mmap, advice))


def _take_pages(size: int) -> mmap.mmap:
    with contextlib.suppress(IndexError):
        for _ in range(len(_spare)):
            pages = _spare.pop()
            if len(pages) == size:
                return pages
            _spare.appendleft(pages)
    try:
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except (OSError, OverflowError) as error:
        raise Error(f"the system refuses {size} bytes for the result", "memory") from error
    _advise(pages, "MADV_HUGEPAGE")
    return pages


def _give_back(pages: mmap.mmap) -> None:
    _advise(pages, "MADV_FREE")  # The system may take them whenever it is short of memory.
    _spare.append(pages)


def release_spare() -> None:
    _spare.clear()


def empty(shape: Sequence[int], strides: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An uninitialised array with these element strides."""
    if 0 in shape:
        return np.empty(shape, dtype)
    byte_strides = [stride * dtype.itemsize for stride in strides]
    reaches = [stride * (length - 1) for stride, length in zip(byte_strides, shape)]
    size = sum(map(abs, reaches)) + dtype.itemsize
    if size < _HUGE_PAGE:
        storage, alignment = np.empty(size + _CACHE_LINE, np.uint8), _CACHE_LINE
    else:
        pages = _take_pages((size // _HUGE_PAGE + 2) * _HUGE_PAGE)
        storage, alignment = np.frombuffer(pages, np.uint8), _HUGE_PAGE
        weakref.finalize(storage, _give_back, pages).atexit = False
    start = -(-_core.address(storage) // alignment) * alignment
    return view(start - sum(reach for reach in reaches if reach < 0), shape, byte_strides, dtype, storage)


def allocator(
    shape: tuple[int, ...], strides: Sequence[int], dtype: np.dtype[Any]
) -> Callable[[], NDArray[Any]]:
    """The quickest way to `empty`, for the strides of a dense array."""
    size = math.prod(shape) * dtype.itemsize
    byte_strides = tuple(stride * dtype.itemsize for stride in strides)
    if size >= _HUGE_PAGE or size == 0:
        return functools.partial(empty, shape, strides, dtype)
    if size < _LEAST_ALIGNED:
        if list(strides) == sorted(strides, reverse=True):
            return functools.partial(np.empty, shape, dtype)
        return lambda: np.ndarray(shape, dtype, None, 0, byte_strides)

    def aligned() -> NDArray[Any]:
        storage = np.empty(size + _CACHE_LINE, np.uint8)
        return np.ndarray(shape, dtype, storage, -_core.address(storage) % _CACHE_LINE, byte_strides)

    return aligned
