"""A simulation's named state, which outlives lost ranks and moves away from slow ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _options
from ._arrays import Operand, SupportsDLPack
from ._errors import ArgumentError
from ._plan import Plan
from ._runtime import Runtime

T = TypeVar("T")


class State:
    """`set_up(state)` makes the host's plans, arrays and graphs on `state.runtime`, and names what is state.

    The first time, it also writes the initial values, which become the first safe point. `recover` and
    `rebalance` call it again, and then fill what it has named. It raises on all ranks or on none. The
    constructor and all methods are collective.
    """

    def __init__(self, runtime: Runtime, set_up: Callable[[State], object]) -> None:
        if not isinstance(runtime, Runtime) or not callable(set_up):
            raise ArgumentError("a state needs a Runtime, and a function that sets it up")
        #: After a recovery it is the survivors'.
        self.runtime = runtime
        self._set_up = set_up
        self._named: dict[str, Any] = {}
        self._failure: BaseException | None = None
        self._core = _core.State()
        # The library only borrows it.
        self._callback = self._run_set_up
        self._raising(lambda: self._core.start(runtime._core, self._callback))

    def __getitem__(self, name: str) -> Any:
        """The array that now has this name."""
        return self._named[name]

    @property
    def lost(self) -> tuple[int, ...]:
        """All that were lost, by their numbers in the first runtime."""
        return tuple(self._core.lost())

    @property
    def is_restoring(self) -> bool:
        """In the set-up: a safe point will overwrite what is named."""
        return self._core.is_restoring()

    @property
    def speeds(self) -> list[float]:
        """Of each rank, as `rebalance` last fitted the boxes."""
        return self._core.speeds()

    def add(self, name: str, plan: Plan, side: Literal["input", "output"], array: SupportsDLPack) -> None:
        """In the set-up: names an array that has the box and type of that side, and any strides."""

        def check() -> tuple[bool, Operand, int, Any]:
            if not isinstance(name, str) or not isinstance(plan, Plan):
                raise ArgumentError("add takes a name, a Plan, a side and an array")
            is_output = _options.choose("side", side, ("input", "output")) == 1
            held = plan._output if is_output else plan._input
            checked = held.check(repr(name), array, True, 0)
            layout = (plan._layout[0], checked.strides) if is_output else (checked.strides, plan._layout[1])
            return is_output, checked, held.dtype.itemsize, layout

        is_output, checked, element_bytes, layout = self.runtime._agree(check)
        variant = plan._variants.plan_for(layout)
        for field in range(checked.fields):
            label = name if plan._batch is None else f"{name}[{field}]"
            self._core.add_array(
                label, variant, is_output, checked.address + field * checked.distance, element_bytes
            )
        self._named[name] = array

    def add_value(self, name: str, value: NDArray[Any]) -> None:
        """In the set-up: names a small array that is equal on all ranks, such as `np.array(step)`."""

        def check() -> None:
            is_plain = isinstance(value, np.ndarray) and not value.dtype.hasobject
            if not (
                isinstance(name, str) and is_plain and value.flags.c_contiguous and value.flags.writeable
            ):
                raise ArgumentError(f"{name!r} must name a writable, contiguous NumPy array of numbers")

        self.runtime._agree(check)
        self._core.add_bytes(name, value.ctypes.data, value.nbytes)
        self._named[name] = value

    def save(self) -> None:
        """Marks a safe point. It returns on all survivors or raises on all, so a run should end with it."""
        self._core.save()

    def recover(self) -> bool:
        """After an `Error`: False if no rank was lost. Otherwise goes back to the last safe point."""
        return self._raising(self._core.recover)

    def rebalance(self, seconds_left: float = 0) -> bool:
        """Moves the state to boxes that fit the speeds, if that pays within `seconds_left`.

        With 0, the run is taken to go on for as long again. True if it did, which also marks a safe point.
        """
        seconds = self.runtime._agree(lambda: _options.number("seconds_left", seconds_left))
        return self._raising(lambda: self._core.rebalance(seconds))

    def _run_set_up(self) -> str | None:
        self._failure = None
        self._named = {}
        try:
            if self._core.lost() or self._core.is_restoring():
                self.runtime = Runtime._of(self._core.runtime())
            self._set_up(self)
        except BaseException as error:
            self._failure = error
            return f"the set-up raised {error!r}"
        return None

    def _raising(self, call: Callable[[], T]) -> T:
        """Raises the set-up's own exception, where that is why the call failed."""
        try:
            return call()
        except Exception as error:
            if self._failure is not None and str(error).startswith("the set-up raised"):
                raise self._failure from None
            raise
        finally:
            self._failure = None
