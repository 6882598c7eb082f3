"""Functions in machine code, which all workers run at once, without the GIL."""

from __future__ import annotations

import ctypes
import functools
import importlib
from _ctypes import CFuncPtr
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Box
from ._errors import ArgumentError


class Compiled:
    """A `poolfft_function` of the C interface, and the context that it gets.

    `function` is a Numba `cfunc`, a ctypes function or an address, and `context` an address or a NumPy array.
    """

    def __init__(self, function: Any, context: Any = 0) -> None:
        self._owners = function, context
        if isinstance(function, CFuncPtr):
            function = ctypes.cast(function, ctypes.c_void_p).value
        self._address = getattr(function, "address", function)
        self._context = context.ctypes.data if isinstance(context, np.ndarray) else context
        if (
            not all(isinstance(number, int) for number in (self._address, self._context))
            or self._address <= 0
        ):
            raise ArgumentError("a compiled function and its context must be addresses, or have one")


def is_compiled(function: object) -> bool:
    return isinstance(function, CFuncPtr) or isinstance(getattr(function, "address", None), int)


class _JitTile(NamedTuple):
    box: Box
    kz: Any
    ky: Any
    kx: Any
    batch_index: int


class Jit:
    """What `jit` gives. It is compiled for each list of array types that it meets."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._numba = importlib.import_module("numba")
        self._function = self._numba.njit(function, forceinline=True)
        self._compiled: dict[object, Compiled] = {}

    def _for(self, dtypes: tuple[np.dtype[Any], ...], axes: int, results: int) -> Compiled:
        key = dtypes, axes, results
        if key not in self._compiled:
            self._compiled[key] = Compiled(_c_function(self._numba, self._function, *key))
        return self._compiled[key]


def jit(function: Callable[..., object]) -> Jit:
    """Has Numba compile a function of a tile and its arrays. It changes those in place."""
    return Jit(function)


def _c_function(numba: Any, function: Any, dtypes: tuple[np.dtype[Any], ...], axes: int, results: int) -> Any:
    """`poolfft_tile` and `poolfft_view` are read as the 64-bit words that they consist of."""
    types, carray, njit = numba.types, numba.carray, functools.partial(numba.njit, forceinline=True)
    as_strided = np.lib.stride_tricks.as_strided

    def cast(_context: Any, address: Any) -> Any:
        return types.voidptr(address), lambda context, builder, signature, values: builder.inttoptr(
            values[0], context.get_value_type(types.voidptr)
        )

    pointer = numba.extending.intrinsic(cast)
    visible = njit([lambda of: of[2:], lambda of: of[1:], lambda of: of][axes - 1])

    def and_view(before: Any, place: int, dtype: np.dtype[Any]) -> Any:
        size = dtype.itemsize

        def views(words: Any, shape: Any) -> Any:
            data, z, y = words[5 * place], words[5 * place + 1], words[5 * place + 2]
            # With a constant stride along x, the function's loops can be vectorised.
            strides = visible((z * size, y * size, size))
            return before(words, shape) + (as_strided(carray(pointer(data), 1, dtype), shape, strides),)  # noqa: RUF005

        return njit(views)

    views = njit(lambda words, shape: ())
    for place, dtype in enumerate(dtypes):
        views = and_view(views, place, dtype)

    def along(words: Any, axis: int, shape: Any) -> Any:
        strides = (8 * (axis == 0), 8 * (axis == 1), 8 * (axis == 2)) if axes > 1 else (0, 0, 8)
        lengths = (
            shape[0] if strides[0] else 1,
            shape[1] if strides[1] else 1,
            shape[2] if strides[2] else 1,
        )
        return as_strided(carray(pointer(words[6 + axis]), 1, np.float64), visible(lengths), visible(strides))

    def store(out: Any, values: Any) -> None:
        for index in range(results):
            out[index] = values[index]

    def store_one(out: Any, value: Any) -> None:
        out[0] = value

    wavenumbers = njit(along)
    finish = njit([lambda out, values: None, store_one, store][min(results, 2)])

    def call(address: Any, _context: Any) -> int:
        words = carray(address, 14, np.int64)
        shape = (words[3], words[4], words[5])
        box = Box(visible((words[0], words[1], words[2])), visible(shape))
        kz, ky, kx = wavenumbers(words, 0, shape), wavenumbers(words, 1, shape), wavenumbers(words, 2, shape)
        arrays = views(carray(pointer(words[9]), 5 * words[10], np.int64), box.shape)
        arguments = (_JitTile(box, kz, ky, kx, words[13]),) + arrays  # noqa: RUF005
        # Numba would print an exception and return 0.
        try:
            finish(carray(pointer(words[11]), 8, np.float64), function(*arguments))
        except Exception:
            return 1
        return 0

    try:
        compiled = numba.cfunc(types.intc(types.voidptr, types.voidptr))(call)
    except numba.core.errors.NumbaError as error:
        raise ArgumentError(f"Numba cannot compile the function: {error}") from None
    if results == 0 and any(known.return_type != types.none for known in function.nopython_signatures):
        raise ArgumentError("a function under jit must change its arrays in place, and return nothing")
    return compiled
