"""Turns a transform of an array of any layout into steps. A pass is up to three axes, by one plan."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import _cache, _core, _memory, _options, _steps
from ._arrays import filled
from ._errors import ArgumentError
from ._layout import Axis, Fit, Layout
from ._problem import Problem

#: The ends of a line that `orthogonalize` multiplies by √2 before the transform, and divides by it after.
_ORTHOGONAL_ENDS = {
    "dct1": ((0, -1), (0, -1)),
    "dct2": ((), (0,)),
    "dct3": ((0,), ()),
    "dst2": ((), (-1,)),
    "dst3": ((-1,), ()),
}


def _in_running_order(problem: Problem, order: tuple[int, ...]) -> list[tuple[int, int, bool]]:
    """Each axis with its length, and whether it is halved. NumPy's order matters only if one comes twice."""
    axes = [(axis, length, False) for axis, length in problem.lengths]
    halved = [(*axes.pop()[:2], True)] if problem.is_real else []
    if len(dict(problem.lengths)) == len(problem.lengths):
        axes.sort(key=lambda entry: order.index(entry[0]))
    axes += halved
    return axes if problem.is_real and problem.backward else axes[::-1]


def _shapes_of(
    axes: list[tuple[int, int, bool]], shape: tuple[int, ...], backward: bool
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """What the transform of these axes reads, once the array is cropped or padded, and what it gives."""
    physical, spectrum = list(shape), list(shape)
    for axis, length, is_halved in axes:
        physical[axis], spectrum[axis] = length, length // 2 + 1 if is_halved else length
    return (tuple(spectrum), tuple(physical)) if backward else (tuple(physical), tuple(spectrum))


def check_out(out: Layout, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if out.shape != shape:
        raise ArgumentError(
            f"the output has wrong shape: out has the shape {out.shape}, and the result {shape}"
        )
    if not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"Cannot cast the result: it is {dtype}, but out holds {out.dtype}")


class _Recorder:
    """Follows the layout of the array from step to step."""

    def __init__(
        self, problem: Problem, source: Layout, overwrite: bool, out: Layout | None, is_out: bool
    ) -> None:
        self.steps: list[_steps.Step] = []
        self._problem = problem
        self._array = source
        self._may_write = overwrite or is_out
        #: None where plans cannot write to it.
        self._out = out if out and out.strides is not None and out.dtype == problem.result_type else None
        self.is_in_out = is_out

    def add_pass(self, waiting: list[tuple[int, int, bool]]) -> None:
        """Takes its axes off the front of `waiting`."""
        problem = self._problem
        axes = waiting[: self._count_for_pass(waiting)]
        del waiting[: len(axes)]
        numbers = [axis for axis, _, _ in axes]
        is_real = any(is_halved for _, _, is_halved in axes)
        # Between the passes of a real transform, the array is complex.
        spectrum_type = problem.source_type if problem.backward else problem.result_type
        source_type = problem.source_type if is_real else spectrum_type
        result_type = problem.result_type if is_real else spectrum_type
        read_shape, result_shape = _shapes_of(axes, self._array.shape, problem.backward)
        self._crop(tuple(map(min, read_shape, self._array.shape)))

        array = self._array
        result = array.dense(result_shape, result_type)
        if self._out and not waiting and Fit.of(numbers, result, self._out).is_efficient:
            result = self._out
        before, after = _ORTHOGONAL_ENDS.get(problem.kind, ((), ())) if problem.orthogonalize else ((), ())
        is_readable = (
            array.strides is not None
            and array.dtype == source_type
            # Plans pad physical space by themselves, but not the end of a spectrum.
            and (array.shape == read_shape or not (problem.backward or before))
            and (self._may_write or not before)
            and Fit.of(numbers, array, result).is_efficient
        )
        if not is_readable:
            self._copy(array.dense(read_shape, source_type) if is_real else result)
        self._scale(numbers, before, math.sqrt(2))
        self._transform(axes, result, is_real)
        self._scale(numbers, after, math.sqrt(0.5))

    def conjugate(self) -> None:
        array = self._array
        if array.dtype.kind != "c":
            return
        if self._may_write:
            self.steps.append(_steps.conjugating(None))
        else:
            layout = array.dense(array.shape, array.dtype.newbyteorder("="))
            self._record(_steps.conjugating(self._target(layout)), layout)

    def _count_for_pass(self, waiting: list[tuple[int, int, bool]]) -> int:
        """As many axes as go well together. One always does, since a dense array has only two more."""
        dense = self._array.dense(self._array.shape, self._array.dtype)
        for count in range(min(3, len(waiting)), 1, -1):
            numbers = {axis for axis, _, _ in waiting[:count]}
            if len(numbers) == count and Fit.of(numbers, dense, dense).is_efficient:
                return count
        return 1

    def _target(self, layout: Layout) -> _steps.Target:
        return (
            None
            if layout is self._out
            else _memory.allocator(layout.shape, layout.strides or (), layout.dtype)
        )

    def _record(self, step: _steps.Step, result: Layout) -> None:
        self.steps.append(step)
        self._array, self._may_write, self.is_in_out = result, True, result is self._out

    def _crop(self, shape: tuple[int, ...]) -> None:
        if shape == self._array.shape:
            return
        self.steps.append(_steps.cropping(shape))
        self._array = self._array._replace(shape=shape)
        if self.is_in_out:
            self._out, self.is_in_out = None, False

    def _copy(self, layout: Layout) -> None:
        self._record(_steps.copying(self._array.shape, layout.shape, self._target(layout)), layout)

    def _scale(self, axes: list[int], ends: tuple[int, ...], factor: float) -> None:
        self.steps += [_steps.scaling(axis, ends, factor) for axis in axes if ends]

    def _transform(self, axes: list[tuple[int, int, bool]], result: Layout, is_real: bool) -> None:
        problem, source = self._problem, self._array
        could_stay = self._may_write and not is_real and source.shape == result.shape
        in_place = could_stay and (self.is_in_out or result is not self._out)
        if in_place:
            result = source
        lengths = {axis: (length, is_halved) for axis, length, is_halved in axes}
        sweeps = []
        for planned, loops in Fit.of(lengths, source, result).pieces():
            key = self._key_for(planned, lengths, (result if problem.backward else source).dtype)
            in_bytes = [
                (first, end, source_stride * source.dtype.itemsize, result_stride * result.dtype.itemsize)
                for first, end, source_stride, result_stride in loops
            ]
            shelf = _cache.plans.shelf_for(key, sum(length for _, length, _ in axes))
            sweeps.append((shelf, _core.Sweep(problem.backward, problem.norm, self._may_write, in_bytes)))
        step = _steps.transforming(sweeps, None if in_place else self._target(result), in_place)
        if in_place:
            self.steps.append(step)
        else:
            self._record(step, result)

    def _key_for(
        self, axes: list[Axis], lengths: dict[int, tuple[int, bool]], dtype: np.dtype[Any]
    ) -> _cache.Key:
        problem = self._problem
        axes = [Axis(None, 1, 0, 0)] * (3 - len(axes)) + axes
        shape, spectrum_shape, padded_shape, kinds, real_axis = [], [], [], [], 2
        for place, axis in enumerate(axes):
            length, is_halved = (axis.points, False) if axis.number is None else lengths[axis.number]
            shape.append(length if problem.backward else axis.points)
            spectrum_shape.append(length // 2 + 1 if is_halved else length)
            padded_shape.append(length if length > shape[-1] else 0)
            kinds.append(_options.KINDS.index("none" if axis.number is None else problem.kind))
            real_axis = place if is_halved else real_axis
        strides = [tuple(axis.source_stride for axis in axes), tuple(axis.result_stride for axis in axes)]
        input_strides, output_strides = reversed(strides) if problem.backward else strides
        options = {
            "input_strides": filled(shape, input_strides),
            "output_strides": filled(spectrum_shape, output_strides),
            "kinds": tuple(kinds),
            "padded_shape": tuple(padded_shape),
            "real_axis": real_axis,
        }
        purpose = int(problem.kind != "periodic" and dtype.kind == "f")
        element_type = _options.ELEMENT_TYPES.index(dtype)
        return _cache.Key(problem.workers, purpose, element_type, tuple(shape), tuple(options.items()))


def steps_for(
    problem: Problem, source: Layout, overwrite: bool, out: Layout | None, is_out: bool
) -> list[_steps.Step]:
    """The source is copied only if a plan cannot read it well. Unless `is_out`, it does not overlap `out`."""
    waiting = _in_running_order(problem, source.order)
    shape = source.shape
    for axis in waiting:
        shape = _shapes_of([axis], shape, problem.backward)[1]
    if out is not None:
        check_out(out, shape, problem.result_type)
    if waiting and 0 in source.shape:
        zeros = _steps.zeroing(shape, problem.result_type)
        return [zeros] if out is None else [zeros, _steps.delivering]

    recorder = _Recorder(problem, source, overwrite, out, is_out)
    if problem.is_hermitian and problem.backward:
        recorder.conjugate()
    while waiting:
        recorder.add_pass(waiting)
    if problem.is_hermitian and not problem.backward:
        recorder.conjugate()
    return recorder.steps if out is None or recorder.is_in_out else [*recorder.steps, _steps.delivering]
