"""Complex transforms along one long axis. Such a line leaves the cache, and is one worker's in a plan."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _memory, _options, _passes, _steps
from ._layout import Layout
from ._problem import Problem
from ._steps import Array, Step

#: Up to here, the library's kernels take a line whole.
_LONGEST_WHOLE = 1 << 16
_LEAST_MIRRORED = 1 << 15


def _factors_of(length: int) -> tuple[int, int]:
    """As equal as can be, the smaller first."""
    first = next(factor for factor in range(math.isqrt(length), 0, -1) if length % factor == 0)
    return first, length // first


@functools.lru_cache(maxsize=8)
def _twiddles(rows: int, columns: int, backward: bool, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """Two small tables whose product is exp(∓2πi row column / length), with the column as two indices."""
    groups, width = _factors_of(columns)
    row = np.arange(rows).reshape(rows, 1, 1)
    turn = (8j if backward else -8j) * np.arctan(np.longdouble(1)) / (rows * columns)
    coarse, fine = width * np.arange(groups).reshape(groups, 1), np.arange(width)
    return np.exp(turn * (row * coarse)).astype(dtype), np.exp(turn * (row * fine)).astype(dtype)


def _in_four_steps(problem: Problem, source: Layout, new_result: Callable[[], Array]) -> Step:
    """Bailey's method: the line is a matrix, and twiddles come between its columns and its rows."""
    ((axis, length),) = problem.lengths
    rows, columns = _factors_of(length)
    matrix = source.split(axis, rows, columns)
    work = matrix.dense(matrix.shape, problem.result_type)
    result = source.dense(source.shape, problem.result_type).split(axis, columns, rows)
    of_columns = _passes.steps_for(problem._replace(lengths=[(axis, rows)]), matrix, False, None, False)
    of_rows = _passes.steps_for(
        problem._replace(lengths=[(axis + 1, columns)]), work, True, result.swapped(axis, axis + 1), False
    )
    grouped_shape = work.split(axis + 1, *_factors_of(columns)).shape
    beyond = (..., *[None] * (len(source.shape) - axis - 1))

    def step(array: Array, out: Array) -> Array:
        array = array.reshape(matrix.shape)
        for part in of_columns:
            array = part(array, None)
        grouped = array.reshape(grouped_shape)  # Splitting an axis never copies.
        for table in _twiddles(rows, columns, problem.backward, problem.result_type):
            grouped *= table[beyond]
        line = new_result()
        transposed = line.reshape(result.shape).swapaxes(axis, axis + 1)
        for part in of_rows:
            array = part(array, transposed)
        return line

    return step


def _by_real_transform(problem: Problem, source: Layout, new_result: Callable[[], Array]) -> list[Step]:
    norm = _options.NORMS[problem.norm]
    half = problem._replace(
        is_real=True,
        backward=False,
        norm=_options.NORMS.index(_options.opposite_norm(norm) if problem.backward else norm),
        is_hermitian=problem.backward,
        source_type=_options.real_type(problem.source_type),
    )
    return [
        *_passes.steps_for(half, source, False, None, False),
        _steps.mirroring(*problem.lengths[0], new_result),
    ]


def steps_for(problem: Problem, source: Layout, out: Layout | None) -> list[Step] | None:
    """None where a plan alone is better."""
    if problem.kind != "periodic" or problem.is_real or len(problem.lengths) != 1 or 0 in source.shape:
        return None
    ((axis, length),) = problem.lengths
    if length < _LEAST_MIRRORED:
        return None
    result = source.dense((*source.shape[:axis], length, *source.shape[axis + 1 :]), problem.result_type)
    if out is not None:
        _passes.check_out(out, result.shape, result.dtype)
    new_result = _memory.allocator(result.shape, result.strides or (), result.dtype)
    rows, columns = _factors_of(length)
    if source.dtype.kind != "c":
        steps = _by_real_transform(problem, source, new_result)
    elif length > _LONGEST_WHOLE and min(rows, _factors_of(columns)[0]) >= 8:
        steps = [] if length == source.shape[axis] else _resizing(source, result, new_result)
        steps.append(_in_four_steps(problem, result if steps else source, new_result))
    else:
        return None
    return steps if out is None else [*steps, _steps.delivering]


def _resizing(source: Layout, result: Layout, new_result: Callable[[], Array]) -> list[Step]:
    kept = tuple(map(min, source.shape, result.shape))
    return [_steps.cropping(kept), _steps.copying(kept, result.shape, new_result)]
