"""The functions that follow SciPy's, with `out` as well. `workers` is all cores by default.

Each returns `out`, or the kind of array that it was given.
"""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from ._functions import Array, Integers, Out
from ._transform import transform

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.fft`."""
    return transform("fft", x, n, axis, norm, overwrite_x, workers, plan, out)


def fft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.fft2`."""
    return transform("fft2", x, s, axes, norm, overwrite_x, workers, plan, out)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.ifft`."""
    return transform("ifft", x, n, axis, norm, overwrite_x, workers, plan, out)


def ifft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.ifft2`."""
    return transform("ifft2", x, s, axes, norm, overwrite_x, workers, plan, out)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.rfft`."""
    return transform("rfft", x, n, axis, norm, overwrite_x, workers, plan, out)


def rfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.rfft2`."""
    return transform("rfft2", x, s, axes, norm, overwrite_x, workers, plan, out)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.irfft`."""
    return transform("irfft", x, n, axis, norm, overwrite_x, workers, plan, out)


def irfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.irfft2`."""
    return transform("irfft2", x, s, axes, norm, overwrite_x, workers, plan, out)


def hfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.hfft`."""
    return transform("hfft", x, n, axis, norm, overwrite_x, workers, plan, out)


def hfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.hfft2`."""
    return transform("hfft2", x, s, axes, norm, overwrite_x, workers, plan, out)


def hfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.hfftn`."""
    return transform("hfftn", x, s, axes, norm, overwrite_x, workers, plan, out)


def ihfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.ihfft`."""
    return transform("ihfft", x, n, axis, norm, overwrite_x, workers, plan, out)


def ihfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.ihfft2`."""
    return transform("ihfft2", x, s, axes, norm, overwrite_x, workers, plan, out)


def ihfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    out: Out = None,
) -> Any:
    """As `scipy.fft.ihfftn`."""
    return transform("ihfftn", x, s, axes, norm, overwrite_x, workers, plan, out)


def dct(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.dct`."""
    return transform("dct", x, n, axis, norm, overwrite_x, workers, None, out, type, orthogonalize)


def dctn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.dctn`."""
    return transform("dctn", x, s, axes, norm, overwrite_x, workers, None, out, type, orthogonalize)


def idct(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.idct`."""
    return transform("idct", x, n, axis, norm, overwrite_x, workers, None, out, type, orthogonalize)


def idctn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.idctn`."""
    return transform("idctn", x, s, axes, norm, overwrite_x, workers, None, out, type, orthogonalize)


def dst(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.dst`."""
    return transform("dst", x, n, axis, norm, overwrite_x, workers, None, out, type, orthogonalize)


def dstn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.dstn`."""
    return transform("dstn", x, s, axes, norm, overwrite_x, workers, None, out, type, orthogonalize)


def idst(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.idst`."""
    return transform("idst", x, n, axis, norm, overwrite_x, workers, None, out, type, orthogonalize)


def idstn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Out = None,
) -> Any:
    """As `scipy.fft.idstn`."""
    return transform("idstn", x, s, axes, norm, overwrite_x, workers, None, out, type, orthogonalize)
