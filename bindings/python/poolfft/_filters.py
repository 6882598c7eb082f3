"""What a convolution does to its spectrum."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _memory, _options
from ._arrays import (
    Box,
    Index3,
    SupportsDLPack,
    address_of,
    element_strides,
    export,
    is_on_device,
    significant,
)
from ._errors import ArgumentError, Error


class Tile(NamedTuple):
    """A part of the spectrum. Its wavenumbers have three axes, and broadcast against its values."""

    box: Box
    kz: NDArray[np.float64]
    ky: NDArray[np.float64]
    kx: NDArray[np.float64]


TileFunction: TypeAlias = Callable[[Tile, NDArray[Any]], object]
Wavenumbers: TypeAlias = Callable[[Box], tuple[NDArray[np.float64], ...]]


class Filter(NamedTuple):
    core: _core.Filter
    #: What `core` points to.
    owner: object
    #: What the user's function has raised.
    failures: list[BaseException]

    def explain(self, error: Error) -> None:
        if self.failures:
            error.__cause__ = self.failures[0]
            self.failures.clear()
            # Ctrl-C may strike inside the function.
            if not isinstance(error.__cause__, Exception):
                raise error.__cause__


def _factors_on_device(kernel: object, box: Box, dtype: np.dtype[Any], stream: int) -> Filter:
    """They are used where they lie, so their type must fit as it is."""
    factors = export("the kernel", kernel, stream, False)
    types = {str(wanted): wanted for wanted in (dtype, _options.real_type(dtype))}
    missing = 3 - len(factors.shape)
    shape, strides = (1,) * missing + factors.shape, (0,) * missing + factors.strides
    fits = missing >= 0 and all(length in (1, wanted) for length, wanted in zip(shape, box.shape))
    if not fits or factors.type_name not in types:
        raise ArgumentError(
            f"the kernel, a {factors.shape} array of {factors.type_name} on a GPU, "
            f"does not fit a {box.shape} spectrum of {dtype}"
        )
    element_type = _options.ELEMENT_TYPES.index(types[factors.type_name])
    core = _core.Filter.multiplying(element_type, factors.address, significant(shape, strides))
    return Filter(core, factors, [])


def multiplying(kernel: ArrayLike | SupportsDLPack, box: Box, dtype: np.dtype[Any], stream: int) -> Filter:
    if is_on_device(kernel):
        return _factors_on_device(kernel, box, dtype, stream)
    try:
        factors = np.asarray(kernel)
        wanted = dtype if factors.dtype.kind == "c" else _options.real_type(dtype)
        factors = factors.astype(wanted, casting="same_kind", copy=False)
        factors = np.broadcast_to(
            factors if element_strides(factors) is not None else factors.copy(), box.shape
        )
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"the kernel does not fit a {box.shape} spectrum of {dtype}: {error}") from None
    strides = [stride // factors.itemsize for stride in factors.strides]
    core = _core.Filter.multiplying(_options.ELEMENT_TYPES.index(wanted), address_of(factors), strides)
    return Filter(core, factors, [])


def calling(function: TileFunction, wavenumbers: Wavenumbers, dtype: np.dtype[Any]) -> Filter:
    failures: list[BaseException] = []

    def on_tile(address: int, start: Index3, shape: Index3, byte_strides: Index3) -> str | None:
        def spectrum() -> NDArray[Any]:
            return _memory.view(address, shape, byte_strides, dtype, None)

        try:
            box = Box(start, shape)
            # The function or a traceback may keep the array, and the worker's memory does not last.
            values = spectrum().copy()
            result = function(Tile(box, *wavenumbers(box)), values)
            spectrum()[...] = values if result is None else result
        except BaseException as error:
            failures.append(error)
            return ascii(error)
        return None

    return Filter(_core.Filter.calling(on_tile), on_tile, failures)
