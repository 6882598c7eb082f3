"""What a resilient call leaves where it lost ranks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _memory
from ._arrays import Box, Index3
from ._runtime import Runtime

#: Gives the values of any box of a call's source.
Reload: TypeAlias = Callable[[Box], ArrayLike]


class Recovery(NamedTuple):
    #: By their numbers in the runtime that lost them. The survivors keep their order.
    lost: tuple[int, ...]
    runtime: Runtime
    #: The same transform on the survivors, in boxes of its own choice.
    plan: Any
    #: The whole of each field of the call, in that plan's boxes.
    sources: list[NDArray[Any]]
    results: list[NDArray[Any]]


def reloading(reload: Reload, dtype: np.dtype[Any]) -> Callable[[tuple[Index3, Index3], int], str | None]:
    """As the library calls it."""

    def write(box: tuple[Index3, Index3], address: int) -> str | None:
        shape = box[1]
        strides = [dtype.itemsize * length for length in (shape[1] * shape[2], shape[2], 1)]
        try:
            np.copyto(_memory.view(address, shape, strides, dtype, None), reload(Box(*box)))
        except Exception as error:
            return f"reload raised {error!r}"
        return None

    return write
