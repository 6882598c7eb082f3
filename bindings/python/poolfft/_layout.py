"""How arrays lie in memory, and how a plan's three axes fit that."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Strides, are_nested, element_strides, significant

LONGEST_AXIS = 1 << 24


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    #: In elements. None where no plan can use the array.
    strides: Strides | None
    #: The axes, the slowest first.
    order: tuple[int, ...]

    @staticmethod
    def of(array: NDArray[Any]) -> Layout:
        order = list(range(array.ndim))
        if not array.flags.c_contiguous:
            order.sort(key=lambda axis: -abs(array.strides[axis]))
        strides = element_strides(array) if array.size > 0 else None
        is_usable = strides is not None and are_nested(array.shape, strides)
        return Layout(array.shape, array.dtype, strides if is_usable else None, tuple(order))

    def dense(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Layout:
        """Of a new array in the same order."""
        strides = [0] * len(shape)
        stride = 1
        for axis in reversed(self.order):
            strides[axis], stride = stride, stride * shape[axis]
        return Layout(shape, dtype, tuple(strides), self.order)

    def split(self, axis: int, outer: int, inner: int) -> Layout:
        """As `reshape` makes two axes of one."""
        shape, strides = list(self.shape), list(self.strides or ())
        shape[axis : axis + 1] = outer, inner
        if strides:
            strides.insert(axis, strides[axis] * inner)
        order = [other + (other > axis) for other in self.order]
        order.insert(order.index(axis) + 1, axis + 1)
        return Layout(tuple(shape), self.dtype, tuple(strides) or None, tuple(order))

    def swapped(self, first: int, second: int) -> Layout:
        """As after `swapaxes`."""
        old = [{first: second, second: first}.get(axis, axis) for axis in range(len(self.shape))]
        strides = self.strides and tuple(self.strides[axis] for axis in old)
        order = tuple(old[axis] for axis in self.order)
        return Layout(tuple(self.shape[axis] for axis in old), self.dtype, strides, order)


class Axis(NamedTuple):
    """A transformed axis of two arrays, or untransformed ones that continue each other in both."""

    #: Of the transformed axis, or else None.
    number: int | None
    #: In the source.
    points: int
    source_stride: int
    result_stride: int


class Fit(NamedTuple):
    """At most three axes for a plan, the slowest first, and untransformed ones that it has no room for."""

    planned: list[Axis]
    looped: list[Axis]

    @staticmethod
    def of(transformed: Collection[int], source: Layout, result: Layout) -> Fit:
        source_strides = significant(source.shape, source.strides or ())
        result_strides = significant(result.shape, result.strides or ())
        axes: list[Axis] = []
        for number in result.order:
            axis = Axis(number, source.shape[number], source_strides[number], result_strides[number])
            if number not in transformed:
                if axis.points == 1:
                    continue
                continued = (axis.source_stride * axis.points, axis.result_stride * axis.points)
                merged = (
                    axes.pop().points if axes and axes[-1].number is None and axes[-1][2:] == continued else 1
                )
                axis = axis._replace(number=None, points=axis.points * merged)
            axes.append(axis)
        spare = sorted((axis for axis in axes if axis.number is None), key=lambda axis: axis.points)
        looped = spare[: max(0, len(axes) - 3)]
        return Fit([axis for axis in axes if axis not in looped], looped)

    @property
    def is_efficient(self) -> bool:
        """Each call has a cost of its own, and a small one uses only one worker."""
        return not self.looped or math.prod(axis.points for axis in self.planned) >= 1 << 15

    def pieces(self) -> list[tuple[list[Axis], list[tuple[int, int, int, int]]]]:
        """Each plan's axes, with loops as in `_core.Sweep`. Only an axis beyond the limit needs several."""
        pieces: list[tuple[list[Axis], list[tuple[int, int, int, int]]]] = [
            ([], [(0, axis.points, axis.source_stride, axis.result_stride) for axis in self.looped])
        ]
        for axis in self.planned:
            pieces = [
                ([*axes, part], [*loops, *more]) for axes, loops in pieces for part, more in _parts_of(axis)
            ]
        return pieces


def _parts_of(axis: Axis) -> Sequence[tuple[Axis, list[tuple[int, int, int, int]]]]:
    if axis.number is not None or axis.points <= LONGEST_AXIS:
        return [(axis, [])]
    count, rest = divmod(axis.points, LONGEST_AXIS)
    strides = axis.source_stride * LONGEST_AXIS, axis.result_stride * LONGEST_AXIS
    parts = [(LONGEST_AXIS, 0, count), (rest, count, count + 1)]
    return [
        (axis._replace(points=points), [(first, end, *strides)]) for points, first, end in parts if points
    ]
