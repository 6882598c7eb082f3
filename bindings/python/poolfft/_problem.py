"""The arguments of NumPy's and SciPy's functions, checked and in one form."""

from __future__ import annotations

import operator
import os
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _options
from ._errors import ArgumentError, Error
from ._layout import LONGEST_AXIS

Numbers: TypeAlias = tuple[int | None, ...] | int | None

_AxisError = getattr(np, "exceptions", np).AxisError


class Function(NamedTuple):
    #: Of its result: "complex", "half" for half a spectrum, "real" from such a half, "dct" or "dst".
    gives: str
    inverse: bool
    #: "line" takes n and axis. NumPy's differ from SciPy's "grid" in a few corners.
    style: Literal["line", "grid", "numpy"]


def _functions() -> dict[str, Function]:
    families = {"fft": ("complex", "complex"), "rfft": ("half", "real"), "hfft": ("real", "half")}
    families |= {"dct": ("dct", "dct"), "dst": ("dst", "dst")}
    functions = {}
    for family, results in families.items():
        for inverse, name in ((False, family), (True, "i" + family)):
            functions[name] = Function(results[inverse], inverse, "line")
            functions[f"{name}n"] = functions[f"{name}2"] = Function(results[inverse], inverse, "grid")
            functions[f"numpy.{name}n"] = Function(results[inverse], inverse, "numpy")
    return functions


FUNCTIONS = _functions()


class Problem(NamedTuple):
    #: Each axis to transform with its length, in the caller's order. A real transform halves the last.
    lengths: list[tuple[int, int]]
    #: One of `_options.KINDS`.
    kind: str
    is_real: bool
    #: The direction of the plans, which `norm` refers to.
    backward: bool
    norm: int
    #: The half spectrum is the conjugate of the plans'.
    is_hermitian: bool
    orthogonalize: bool
    #: 0 takes all cores.
    workers: int
    source_type: np.dtype[Any]
    result_type: np.dtype[Any]


def as_numbers(values: Any) -> Numbers:
    """Fit for a key: hashable, and equal only where they mean the same."""
    if isinstance(values, np.integer):
        return int(values)
    try:
        return tuple(map(operator.index, values))
    except TypeError:
        if np.ndim(values) == 0:
            return operator.index(values)
        return tuple(None if value is None else operator.index(value) for value in values)


def _precision_for(dtype: np.dtype[Any], function: Function) -> np.dtype[Any]:
    if dtype.char in "efF":
        return np.dtype(np.float32)
    if dtype.char in "dD" or dtype.kind in ("biu" if function.style == "numpy" else "biuO"):
        return np.dtype(np.float64)
    raise TypeError(f"poolfft transforms numbers of up to double precision, not {dtype}")


def _lengths_along(
    function: Function, shape: tuple[int, ...], s: Numbers, axes: Numbers
) -> list[tuple[int, int]]:
    if function.style == "line" and (isinstance(s, tuple) or not isinstance(axes, int)):
        raise TypeError(f"n and axis are {s} and {axes}, and must be single integers")
    given = (s,) if isinstance(s, int) else s
    if axes is None:
        axes = tuple(range(-len(shape if given is None else given), 0))
    numbers = (axes,) if isinstance(axes, int) else axes
    if given is not None and len(given) != len(numbers):
        raise ArgumentError(f"s has {len(given)} values, but axes has {len(numbers)}")
    lengths = []
    for place, number in enumerate(numbers):
        if number is None:
            raise TypeError(f"axes is {axes}, and must be integers")
        if not -len(shape) <= number < len(shape):
            raise _AxisError(number, len(shape))
        length = None if given is None else given[place]
        if length is None and function.gives == "real" and place == len(numbers) - 1:
            is_single_mode = function.style == "grid" and shape[number] == 1
            length = 1 if is_single_mode else 2 * (shape[number] - 1)
        elif length is None or (length == -1 and function.style != "line"):
            length = shape[number]
        if length < 1:
            raise ArgumentError(
                f"Invalid number of FFT data points: axis {number} has {length} points, and needs at least 1"
            )
        if length > LONGEST_AXIS:
            # A plan would say so only after earlier steps have overwritten the input, which SciPy then gets.
            raise Error(
                f"axis {number} has {length} points, and is longer than the limit of {LONGEST_AXIS} (2^24)",
                "limit",
            )
        lengths.append((number % len(shape), length))
    if function.style == "grid" and len(dict(lengths)) < len(lengths):
        raise ArgumentError(f"axes is {axes}, but all axes must be unique")
    return lengths


def _worker_count(workers: int | None) -> int:
    if workers is None:
        return 0
    cores = len(os.sched_getaffinity(0))
    count = operator.index(workers)
    if count == 0 or count < -(os.cpu_count() or cores):
        raise ArgumentError(f"workers is {workers}, and must be positive, or from -1 for all cores down")
    count = max(1, cores + 1 + count) if count < 0 else count
    return count if count < cores else 0


def problem_of(
    name: str,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    s: Numbers,
    axes: Numbers,
    norm: str | None,
    workers: int | None,
    type: int | None,
    orthogonalize: bool | None,
) -> Problem:
    gives, inverse, style = function = FUNCTIONS[name]
    real_type = _precision_for(dtype, function)
    complex_type = _options.complex_type(real_type)
    if gives == "half" and dtype.kind == "c":
        raise TypeError(f"{name.removeprefix('numpy.')} transforms real numbers, not {dtype}")
    lengths = _lengths_along(function, shape, s, axes)
    is_real = gives in ("half", "real")
    if is_real and not lengths:
        raise ArgumentError("a real transform needs at least one axis")
    norm = "backward" if norm is None else norm
    _options.choose("norm", norm, _options.NORMS if style == "numpy" else _options.NORMS[:3])

    if gives in ("dct", "dst"):
        number = 1 + _options.choose("type", type, (1, 2, 3, 4))
        # Types II and III undo each other. Going forwards lets a plan pad its input.
        kind, backward = f"{gives}{5 - number if inverse and number in (2, 3) else number}", False
        source_type = result_type = complex_type if dtype.kind == "c" else real_type
        if kind == "dct1" and any(length < 2 for _, length in lengths):
            raise ArgumentError("a DCT of type 1 needs at least 2 points along each axis")
    else:
        kind, backward = "periodic", gives == "real" or (gives == "complex" and inverse)
        source_type = real_type if gives == "half" else complex_type
        result_type = real_type if gives == "real" else complex_type
    return Problem(
        lengths,
        kind,
        is_real,
        backward,
        _options.NORMS.index(norm if backward == inverse else _options.opposite_norm(norm)),
        is_real and backward != inverse,
        norm == "ortho" if orthogonalize is None else bool(orthogonalize),
        _worker_count(workers),
        source_type,
        result_type,
    )
