"""The steps of a transform. Each takes the array so far and the caller's `out`, and returns the next array.

All deciding is done when a step is made, since a small transform takes less time than a few lines of Python.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _cache, _core

Array: TypeAlias = NDArray[Any]
Step: TypeAlias = Callable[[Array, Any], Array]
#: Gives a new array. None stands for `out`.
Target: TypeAlias = Callable[[], Array] | None


def cropping(shape: Sequence[int]) -> Step:
    corner = tuple(map(slice, shape))
    return lambda array, out: array[corner]


def copying(shape: Sequence[int], padded_shape: Sequence[int], target: Target) -> Step:
    corner = tuple(map(slice, shape)) if shape != padded_shape else ...
    margins = [
        (slice(None),) * axis + (slice(length, None),)
        for axis, length in enumerate(shape)
        if length < padded_shape[axis]
    ]

    def step(array: Array, out: Array) -> Array:
        result = target() if target else out
        for margin in margins:
            result[margin] = 0
        result[corner] = array
        return result

    return step


def zeroing(shape: Sequence[int], dtype: np.dtype[Any]) -> Step:
    return lambda array, out: np.zeros(shape, dtype)


def conjugating(target: Callable[[], Array] | None) -> Step:
    """In place without a target."""
    if target is None:
        return lambda array, out: np.conjugate(array, array)
    return lambda array, out: np.conjugate(array, target())


def mirroring(axis: int, length: int, target: Callable[[], Array]) -> Step:
    """From half of a real line's spectrum to all of it."""
    before, half = (slice(None),) * axis, length // 2 + 1

    def step(array: Array, out: Array) -> Array:
        result = target()
        result[(*before, slice(half))] = array
        np.conjugate(array[(*before, slice(length - half, 0, -1))], result[(*before, slice(half, None))])
        return result

    return step


def scaling(axis: int, indices: Sequence[int], factor: float) -> Step:
    places = [(slice(None),) * axis + (index,) for index in indices]

    def step(array: Array, out: Array) -> Array:
        for place in places:
            array[place] *= factor
        return array

    return step


def transforming(sweeps: Sequence[tuple[_cache.Shelf, _core.Sweep]], target: Target, in_place: bool) -> Step:
    def step(array: Array, out: Array) -> Array:
        result = array if in_place else target() if target else out
        for shelf, sweep in sweeps:
            idle = shelf.idle
            try:
                plan = idle.pop()
            except IndexError:
                plan = None
            if plan is None:
                plan, idle = _cache.plans.make(shelf)
            shelf.was_used = True
            try:
                sweep.run(plan, array, result)
            finally:
                idle.append(plan)
        return result

    return step


def delivering(array: Array, out: Array) -> Array:
    np.copyto(out, array)
    return out
