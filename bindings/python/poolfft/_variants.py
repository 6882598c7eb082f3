"""Lets one plan take arrays of any strides, although each of the library's plans has its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from . import _core
from ._arrays import Strides
from ._errors import ArgumentError, Error
from ._runtime import Runtime

#: A rank's strides in physical space and in the spectrum.
Layout: TypeAlias = tuple[Strides, Strides]

_MOST_VARIANTS = 8
#: The library refuses this norm on all ranks, before it touches an array.
_VETO = _core.Call(-1, False, 0)


class Request(NamedTuple):
    """A call whose arguments this rank has checked."""

    layout: Layout
    options: _core.Call
    run: Callable[[_core.Plan, _core.Call], None]


class PlanVariants:
    """The library's plans for the layouts that calls have had. All ranks keep the same ones."""

    def __init__(
        self, runtime: Runtime, first: _core.Plan, layout: Layout, make: Callable[[Layout], _core.Plan]
    ) -> None:
        self._runtime = runtime
        self._make = make
        self._plans = {tuple(runtime._gather(layout)): first}
        self._expected: dict[str, tuple[Layout, _core.Plan]] = {}
        self._first = layout, first
        self.last_used = first

    def plan_for(self, layout: Layout | Error) -> _core.Plan:
        """Collective. Raises on all ranks if any has an error for a layout."""
        layouts: list[Layout] = self._runtime._gather(layout)
        key = tuple(layouts)
        plan = self._plans.pop(key, None) or self._make(layouts[self._runtime.rank])
        self._plans[key] = plan
        if len(self._plans) > _MOST_VARIANTS:
            self._plans.pop(next(iter(self._plans)))
        return plan

    def run(
        self, kind: str, check: Callable[[], Request], join: Callable[[_core.Plan, _core.Call], None]
    ) -> None:
        """Checks and runs a call. `join` takes part in a call of this kind without any arrays.

        Ranks expect the layouts of the last such call, so that a repeated call needs no further collective.
        A rank that has another layout, or an error, vetoes the library's call. That brings all to `plan_for`.
        """
        try:
            request: Request | Error = check()
        except Error as error:
            request = error
        expected, plan = self._expected.get(kind, self._first)
        try:
            if isinstance(request, Request) and request.layout == expected:
                request.run(plan, request.options)
                self.last_used = plan
                return
            if not self._runtime._is_alone:
                join(plan, _VETO)
        except ArgumentError:
            if self._runtime._is_alone:
                raise

        # The library may have had a reason of its own. It then gives it again below.
        plan = self.plan_for(request.layout if isinstance(request, Request) else request)
        assert isinstance(request, Request)
        self._expected[kind] = request.layout, plan
        request.run(plan, request.options)
        self.last_used = plan
