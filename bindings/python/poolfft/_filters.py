"""What the pool does to tiles: the user's functions, and products with arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _memory, _options
from ._arrays import (
    Box,
    Index3,
    Operand,
    SupportsDLPack,
    address_of,
    element_strides,
    export,
    is_on_device,
    significant,
)
from ._errors import ArgumentError, Error
from ._jit import Compiled, Jit, is_compiled
from ._sides import Side, with_three_axes


class _TileFields(NamedTuple):
    box: Box
    kz: NDArray[np.float64]
    ky: NDArray[np.float64]
    kx: NDArray[np.float64]


class Tile(_TileFields):
    """A part of a grid. Its wavenumbers broadcast against its values."""

    #: Which of a batch's fields it belongs to.
    batch_index = 0


TileFunction: TypeAlias = Callable[..., object] | Compiled | Jit


class View(NamedTuple):
    """An argument of a function."""

    dtype: np.dtype[Any]
    is_written: bool
    #: None for a field between two transforms.
    array: Operand | None

    def owner_of(self, address: int, offsets: Sequence[int]) -> object:
        """None unless that is the address of the user's own element at these offsets."""
        if self.array is None:
            return None
        elements = sum(offset * stride for offset, stride in zip(offsets, self.array.strides))
        return self.array.owner if address == self.array.address + elements * self.dtype.itemsize else None


class Filter(NamedTuple):
    core: _core.Filter
    #: What `core` points to.
    owner: object
    #: What the user's function has raised.
    failures: list[BaseException]
    #: Where `core` points to a converted copy of the user's factors: those, and the copy.
    conversion: tuple[NDArray[Any], NDArray[Any]] | None = None

    def convert_again(self) -> None:
        if self.conversion is not None:
            np.copyto(self.conversion[1], self.conversion[0])

    def explain(self, error: Error) -> None:
        if self.failures:
            error.__cause__ = self.failures[0]
            self.failures.clear()
            # Ctrl-C may strike inside the function.
            if not isinstance(error.__cause__, Exception):
                raise error.__cause__


def _factors_on_device(
    kernel: object, wanted_shape: tuple[int, ...], dtype: np.dtype[Any], stream: int
) -> Filter:
    """They are used where they lie, so their type must fit as it is."""
    factors = export("the kernel", kernel, stream, False)
    types = {str(wanted): wanted for wanted in (dtype, _options.real_type(dtype))}
    missing = len(wanted_shape) - len(factors.shape)
    shape, strides = (1,) * missing + factors.shape, (0,) * missing + factors.strides
    fits = missing >= 0 and all(length in (1, wanted) for length, wanted in zip(shape, wanted_shape))
    if not fits or factors.type_name not in types:
        raise ArgumentError(
            f"the kernel, a {factors.shape} array of {factors.type_name} on a GPU, "
            f"does not fit a {wanted_shape} spectrum of {dtype}"
        )
    element_type = _options.ELEMENT_TYPES.index(types[factors.type_name])
    core = _core.Filter.multiplying(
        element_type, factors.address, with_three_axes(significant(shape, strides), 0)
    )
    return Filter(core, factors, [])


def multiplying(
    kernel: ArrayLike | SupportsDLPack, wanted_shape: tuple[int, ...], dtype: np.dtype[Any], stream: int
) -> Filter:
    if is_on_device(kernel):
        return _factors_on_device(kernel, wanted_shape, dtype, stream)
    try:
        given = np.asarray(kernel)
        wanted = dtype if given.dtype.kind == "c" else _options.real_type(dtype)
        own = given.astype(wanted, casting="same_kind", copy=element_strides(given) is None)
        factors = np.broadcast_to(own, wanted_shape)
    except (TypeError, ValueError) as error:
        raise ArgumentError(
            f"the kernel does not fit a {wanted_shape} spectrum of {dtype}: {error}"
        ) from None
    strides = with_three_axes([stride // factors.itemsize for stride in factors.strides], 0)
    core = _core.Filter.multiplying(_options.ELEMENT_TYPES.index(wanted), address_of(factors), strides)
    return Filter(core, factors, [], None if own is given else (given, own))


def is_function(kernel: object) -> bool:
    return callable(kernel) or isinstance(kernel, (Compiled, Jit))


def of_function(function: Any, views: Sequence[View], side: Side, results: int) -> Filter:
    dtypes = tuple(view.dtype for view in views)
    if isinstance(function, Jit):
        function = function._for(dtypes, side.axes, results)
    if is_compiled(function):
        function = Compiled(function)
    if isinstance(function, Compiled):
        sizes = [dtype.itemsize for dtype in dtypes]
        return Filter(_core.Filter.compiled(function._address, function._context, sizes), function, [])
    if not callable(function):
        raise ArgumentError(f"the function is a {type(function).__name__}, which cannot be called")
    return _calling(function, views, side, results)


def _wavenumbers_at(addresses: Index3, shape: Sequence[int], axes: int) -> list[NDArray[np.float64]]:
    """A packed spectrum has all three for each point."""
    shapes = [[shape[axis] if other == axis else 1 for other in range(3)] for axis in range(3)]
    return [
        _memory.view(
            address, shapes[2 if axes == 1 else axis][-axes:], (8,) * axes, np.dtype(float), None
        ).copy()
        for axis, address in enumerate(addresses)
    ]


def _calling(function: Callable[..., Any], views: Sequence[View], side: Side, results: int) -> Filter:
    failures: list[BaseException] = []
    written = [number for number, view in enumerate(views) if view.is_written]
    returned = sum(view.array is None for view in views) or len(written)

    def on_tile(
        box: tuple[Index3, Index3],
        wavenumbers: Index3,
        batch_index: int,
        memory: list[tuple[int, Index3]],
        totals: int,
    ) -> str | None:
        offsets = [start - first for start, first in zip(box[0], side.box.start)]
        owners = [view.owner_of(address, offsets) for view, (address, _) in zip(views, memory)]

        def view(number: int) -> NDArray[Any]:
            address, byte_strides = memory[number]
            shape, strides = box[1][-side.axes :], byte_strides[-side.axes :]
            return _memory.view(address, shape, strides, views[number].dtype, owners[number])

        try:
            tile = Tile(side.visible(box), *_wavenumbers_at(wavenumbers, box[1], side.axes))
            tile.batch_index = batch_index
            # The function or a traceback may keep the arrays, and the worker's memory does not last.
            values = [
                view(number).copy() if owner is None else view(number) for number, owner in enumerate(owners)
            ]
            for number, value in enumerate(values):
                if number not in written:
                    value.flags.writeable = False
            result = function(tile, *values)
            if results > 0:
                numbers = np.reshape(result, results).astype(float, casting="same_kind")
                _memory.view(totals, (results,), (8,), np.dtype(float), None)[:] = numbers
            elif result is not None:
                new = result if isinstance(result, tuple) else (result,)
                if len(new) > returned:
                    raise ValueError(f"the function returned {len(new)} arrays, more than it may write")
                # One may be a view of another that is written before it.
                for number, value in zip(
                    written, [np.array(value) for value in new] if len(new) > 1 else new
                ):
                    values[number][...] = value
            for number in written:
                if owners[number] is None:
                    view(number)[...] = values[number]
        except BaseException as error:
            failures.append(error)
            return ascii(error)
        return None

    return Filter(_core.Filter.calling(on_tile, len(views)), on_tile, failures)
