"""What all of NumPy's and SciPy's functions do. The steps of a call are kept for later calls like it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _cache, _core, _foreign, _long_lines, _memory, _passes
from ._errors import ArgumentError
from ._layout import Layout
from ._problem import FUNCTIONS, as_numbers, problem_of
from ._steps import Step

#: They take a few KiB each, and keep no plan alive.
_MOST_RECIPES = 4096
_recipes: dict[tuple[object, ...], list[Step]] = {}


def _writable(out: object) -> NDArray[Any]:
    if _foreign.is_foreign(out):
        return _foreign.shared("out", out, True)
    if not isinstance(out, np.ndarray):
        raise TypeError(
            f"out is a {type(out).__name__}, and must be of ArrayType: from NumPy, or with DLPack"
        )
    if not out.flags.writeable:
        raise ArgumentError("out is read-only")
    return out


def transform(
    name: str,
    x: Any,
    s: Any,
    axes: Any,
    norm: str | None,
    overwrite_x: bool,
    workers: int | None,
    plan: object,
    out: Any = None,
    type: int | None = None,
    orthogonalize: bool | None = None,
) -> Any:
    """`name` is one of `_problem.FUNCTIONS`. `s` and `axes` are also the `n` and `axis` of a single line."""
    if plan is not None:
        raise NotImplementedError("poolfft keeps its own plans, and takes no precomputed plan")
    array = x
    if x.__class__ is not np.ndarray:
        if FUNCTIONS[name].style == "numpy":
            array = x = _foreign.converted("a", x)
        else:
            array = _foreign.shared("x", x, False) if _foreign.is_foreign(x) else np.asarray(x)
    if s is not None and s.__class__ is not int:
        s = as_numbers(s)
    if axes is not None and axes.__class__ is not int:
        axes = as_numbers(axes)
    target, target_key, is_out = None, None, False
    if out is not None:
        target = _writable(out)
        target_key = (target.shape, target.strides, target.dtype, target.flags.aligned)
        if np.may_share_memory(array, target):
            is_out = (array.shape, array.strides, array.dtype) == target_key[:3]
            is_out = is_out and _core.address(array) == _core.address(target)
            array, overwrite_x = target if is_out else array.copy("K"), True

    layout = (array.shape, array.strides, array.dtype, array.flags.num)
    key: tuple[object, ...]
    key = (name, layout, s, axes, norm, not overwrite_x, workers, type, orthogonalize, target_key, is_out)
    try:
        steps = _recipes.get(key)
    except TypeError:
        key, steps = (), None  # The checks will say which argument it is.
    if steps is None:
        problem = problem_of(name, array.shape, array.dtype, s, axes, norm, workers, type, orthogonalize)
        overwrite = bool(overwrite_x) and array.flags.writeable
        target_layout = None if target is None else Layout.of(target)
        source = Layout.of(array)
        steps = _long_lines.steps_for(problem, source, target_layout)
        steps = steps or _passes.steps_for(problem, source, overwrite, target_layout, is_out)
        if len(_recipes) >= _MOST_RECIPES:
            _recipes.clear()
        _recipes[key] = steps

    for step in steps:
        array = step(array, target)
    if out is not None:
        return out
    return array if x.__class__ is np.ndarray or not _foreign.is_foreign(x) else _foreign.like(x, array)


def clear_cache() -> None:
    """Frees the plans, threads and spare memory that these functions keep."""
    _recipes.clear()
    _cache.plans.clear()
    _memory.release_spare()
