"""What a resilient call leaves where it lost ranks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _memory
from ._arrays import Box, Index3
from ._runtime import Runtime
from ._sides import Side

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


def reloading(reload: Reload, side: Side) -> Callable[[tuple[Index3, Index3], int], str | None]:
    """As the library calls it."""

    def write(box: tuple[Index3, Index3], address: int) -> str | None:
        shape, visible = box[1], side.visible(box)
        strides = [side.dtype.itemsize * length for length in (shape[1] * shape[2], shape[2], 1)][
            -side.axes :
        ]
        try:
            np.copyto(_memory.view(address, visible.shape, strides, side.dtype, None), reload(visible))
        except Exception as error:
            return f"reload raised {error!r}"
        return None

    return write
