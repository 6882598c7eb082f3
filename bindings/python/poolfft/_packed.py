"""The options of a packed spectrum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ArgumentError


class Sphere(NamedTuple):
    """The modes k for which `(k + shift) @ basis` is at most `cutoff` long. k has a value for each axis."""

    cutoff: float
    shift: Sequence[float] | None = None
    basis: ArrayLike | None = None


def _numbers_of(sphere: Sphere, axes: int) -> list[float]:
    shift, basis = np.zeros(3), np.eye(3)
    try:
        if sphere.shift is not None:
            shift[-axes:] = np.reshape(sphere.shift, axes)
        if sphere.basis is not None:
            basis[-axes:, -axes:] = np.reshape(np.asarray(sphere.basis), (axes, axes))
        return [float(sphere.cutoff), *shift, *basis.ravel()]
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"the sphere does not fit a plan of {axes} axes: {error}") from None


def options_for(sphere: Sphere | float | None, mode_list: ArrayLike | None, axes: int) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if sphere is not None:
        options["sphere"] = _numbers_of(sphere if isinstance(sphere, Sphere) else Sphere(sphere), axes)
    if mode_list is not None:
        try:
            given = np.asarray(mode_list)
        except ValueError:
            given = np.array(None)
        if given.size > 0 and (given.dtype.kind not in "iu" or given.shape[1:] != (axes,)):
            raise ArgumentError(f"mode_list must have a row of {axes} integers for each mode")
        options["mode_list"] = np.zeros((len(given), 3), np.int64)
        options["mode_list"][:, -axes:] = given.reshape(len(given), axes)
    return options
