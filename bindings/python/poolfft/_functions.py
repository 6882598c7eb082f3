"""The functions that follow NumPy's, with SciPy's further arguments as keywords."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import SupportsDLPack
from ._options import Norm
from ._transform import transform

Array: TypeAlias = ArrayLike | SupportsDLPack
Integers: TypeAlias = Sequence[int] | NDArray[np.integer[Any]] | int | None
Out: TypeAlias = SupportsDLPack | None
Result: TypeAlias = NDArray[Any]


def fftn(
    a: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm | None = None,
    out: Out = None,
    *,
    overwrite_x: bool = False,
    workers: int | None = None,
    plan: None = None,
) -> Result:
    """As `numpy.fft.fftn`. `overwrite_x` lets it use the memory of `a`; `workers` is all cores by default."""
    result: Result = transform("numpy.fftn", a, s, axes, norm, overwrite_x, workers, plan, out)
    return result


def ifftn(
    a: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm | None = None,
    out: Out = None,
    *,
    overwrite_x: bool = False,
    workers: int | None = None,
    plan: None = None,
) -> Result:
    """As `numpy.fft.ifftn`, with the further arguments of `fftn`."""
    result: Result = transform("numpy.ifftn", a, s, axes, norm, overwrite_x, workers, plan, out)
    return result


def rfftn(
    a: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm | None = None,
    out: Out = None,
    *,
    overwrite_x: bool = False,
    workers: int | None = None,
    plan: None = None,
) -> Result:
    """As `numpy.fft.rfftn`, with the further arguments of `fftn`."""
    result: Result = transform("numpy.rfftn", a, s, axes, norm, overwrite_x, workers, plan, out)
    return result


def irfftn(
    a: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm | None = None,
    out: Out = None,
    *,
    overwrite_x: bool = False,
    workers: int | None = None,
    plan: None = None,
) -> Result:
    """As `numpy.fft.irfftn`, with the further arguments of `fftn`."""
    result: Result = transform("numpy.irfftn", a, s, axes, norm, overwrite_x, workers, plan, out)
    return result
