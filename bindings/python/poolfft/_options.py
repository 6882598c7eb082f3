"""Python's values as the library's. Each list of names is in the order of its C++ enumeration."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ._errors import ArgumentError

Norm = Literal["backward", "ortho", "forward", "none"]

NORMS = ("backward", "ortho", "forward", "none")
FUSIONS = ("auto", "fused", "unfused")
DECOMPOSITIONS = ("auto", "slabs", "pencils")
EFFORTS = ("estimate", "measure")
KINDS = ("periodic", "none", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4")
ELEMENT_TYPES = tuple(np.dtype(name) for name in ("float32", "float64", "complex64", "complex128"))
GRAINS = {"auto": 0, "line": 1, "plane": -1, "stage": 2**63 - 1}


def choose(name: str, value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        raise ArgumentError(f"{name} is {value!r}, and must be one of {', '.join(map(str, choices))}")
    return choices.index(value)


def integer(name: str, value: Any, bits: int = 64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentError(f"{name} is {value!r}, and must be an integer") from None
    if abs(number) >= 2 ** (bits - 1):
        raise ArgumentError(f"{name} is {number}, which needs more than {bits} bits")
    return number


def number(name: str, value: object) -> float:
    if not isinstance(value, (int, float, np.integer, np.floating)):
        raise ArgumentError(f"{name} is {value!r}, and must be a number")
    return float(value)


def integers(name: str, values: Any, count: int = 3, bits: int = 64) -> tuple[int, ...]:
    if not hasattr(values, "__len__") or len(values) != count:
        raise ArgumentError(f"{name} is {values!r}, and must be {count} integers")
    return tuple(integer(f"a value of {name}", value, bits) for value in values)


def box(name: str, value: Any, axes: int) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """With the library's three axes."""
    if value is None:
        return None
    if not hasattr(value, "__len__") or len(value) != 2:
        raise ArgumentError(f"{name} is {value!r}, and must be a Box(start, shape)")
    start, shape = integers(f"{name}'s start", value[0], axes), integers(f"{name}'s shape", value[1], axes)
    return (0,) * (3 - axes) + start, (1,) * (3 - axes) + shape


def grain(value: int | str) -> int:
    if not isinstance(value, str):
        return integer("grain", value)
    choose("grain", value, list(GRAINS))
    return GRAINS[value]


def opposite_norm(norm: str) -> str:
    """The one that scales each direction as `norm` scales the other."""
    return {"backward": "forward", "forward": "backward"}.get(norm, norm)


def complex_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.promote_types(dtype, np.complex64)


def real_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(dtype.char.lower())
