"""Physical space or the spectrum of a plan, as Python's arrays show it. The library has three axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _memory
from ._arrays import Box, Operand, Strides, operand, significant
from ._errors import ArgumentError


def with_three_axes(values: Sequence[int], missing: int) -> tuple[int, ...]:
    return (missing,) * (3 - len(values)) + tuple(values)


class Side(NamedTuple):
    box: Box
    strides: Strides
    dtype: np.dtype[Any]
    #: 2 for a 2D grid, and 1 for a packed spectrum.
    axes: int
    #: The length of the leading axis that new arrays get. Where it is None, arrays have none.
    batch: int | None

    def visible(self, box: Sequence[Sequence[int]]) -> Box:
        start, shape = (tuple(values[-self.axes :]) for values in box)
        return Box(start, (0,) * self.axes if 0 in box[1] and 0 not in shape else shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.visible(self.box).shape

    @property
    def own_strides(self) -> Strides:
        return significant(self.box.shape, self.strides)

    def of_one_grid(self, dtype: np.dtype[Any]) -> Side:
        return self._replace(batch=None, dtype=dtype)

    def check(self, name: str, array: object, is_written: bool, stream: int) -> Operand:
        found = operand(name, array, self.shape, self.dtype, is_written, stream, self.batch is not None)
        if self.axes == 1 and found.strides[0] not in (0, 1):
            raise ArgumentError(f"{name} is a packed spectrum, and must be contiguous")
        return found._replace(strides=with_three_axes(found.strides, 0))

    def view(self, memory: _core.Memory, distance: int = 0) -> NDArray[Any]:
        shape, strides = self.shape, self.strides[-self.axes :]
        if self.batch is not None:
            shape, strides = (self.batch, *shape), (distance, *strides)
        byte_strides = [stride * self.dtype.itemsize for stride in strides]
        return _memory.view(memory.address(), shape, byte_strides, self.dtype, memory)

    def result_for(self, source: Operand, strides: Strides | None = None) -> NDArray[Any]:
        if source.on_device:
            raise ArgumentError("an array on a device needs out, since results are allocated on the host")
        shape, strides = self.shape, (strides or self.strides)[-self.axes :]
        if self.batch is not None:
            distance = 1 + sum(abs(stride) * (length - 1) for stride, length in zip(strides, shape))
            shape, strides = (source.fields, *shape), (distance, *strides)
        return _memory.empty(shape, strides, self.dtype)
