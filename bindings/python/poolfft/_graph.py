"""Transforms that are recorded once, and run from one pool while Python goes on."""

from __future__ import annotations

import contextlib
import json
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from . import _core
from ._arrays import SupportsDLPack
from ._errors import ArgumentError, Error
from ._filters import Filter, TileFunction
from ._options import Norm
from ._plan import Call, Plan
from ._runtime import Runtime


class _Operation(NamedTuple):
    plan: Plan
    call: Call
    backward: bool = False
    spectral: Filter | None = None


class Graph:
    """Operations take effect as if one ran after the other; the pool overlaps them where their arrays allow.

    All ranks record the same operations. The graph keeps their arrays alive.
    """

    def __init__(self, runtime: Runtime) -> None:
        if not isinstance(runtime, Runtime):
            raise ArgumentError(f"a graph needs a Runtime, not a {type(runtime).__name__}")
        self._runtime = runtime
        self._operations: list[_Operation] = []
        self._objection: Error | None = None
        self._core: _core.Graph | None = None

    def forward(
        self,
        plan: Plan,
        array: SupportsDLPack,
        out: SupportsDLPack,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> None:
        self._add_transform(False, plan, array, out, norm, overwrite_input, stream)

    def backward(
        self,
        plan: Plan,
        array: SupportsDLPack,
        out: SupportsDLPack,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> None:
        self._add_transform(True, plan, array, out, norm, overwrite_input, stream)

    def convolve(
        self,
        plan: Plan,
        array: SupportsDLPack,
        kernel: ArrayLike | SupportsDLPack | TileFunction,
        out: SupportsDLPack,
        *,
        norm: Norm | None = None,
        stream: int = 0,
    ) -> None:
        def check() -> _Operation:
            call, spectral = plan._check_convolution(array, kernel, [out], norm, stream)
            return _Operation(plan, call, spectral=spectral)

        self._add(plan, out, check)

    def prepare(self) -> None:
        """Does the planning that the first `submit` would. Collective."""
        self._prepared()

    def statistics(self) -> dict[str, Any]:
        """Of the last run. Collective."""
        return dict(json.loads(self._prepared().statistics()))

    def _add_transform(
        self,
        backward: bool,
        plan: Plan,
        array: object,
        out: object,
        norm: Norm | None,
        overwrite_input: bool,
        stream: int,
    ) -> None:
        def check() -> _Operation:
            call = plan._check_transform(backward, [array], [out], norm, overwrite_input, stream)
            return _Operation(plan, call, backward)

        self._add(plan, out, check)

    def _add(self, plan: Plan, out: object, check: Callable[[], _Operation]) -> None:
        try:
            if not isinstance(plan, Plan) or plan.runtime is not self._runtime:
                raise ArgumentError("a graph takes only plans of its own runtime")
            if out is None:
                raise ArgumentError("the operations of a graph need out")
            self._operations.append(check())
        except Error as error:
            if self._runtime._is_alone:
                raise
            # Recording is not collective, so the other ranks hear of it when the graph is prepared.
            self._objection = self._objection or error
        self._core = None

    def _prepared(self) -> _core.Graph:
        if self._core is not None:
            return self._core
        counts = self._runtime._gather(self._objection or len(self._operations))
        if len(set(counts)) > 1:
            raise ArgumentError(
                f"a graph must be the same on all ranks, but they recorded {counts} operations"
            )
        core = _core.Graph(self._runtime._core)
        for plan, call, backward, spectral in self._operations:
            variant = plan._variants.plan_for(call.layout)
            if spectral is None:
                core.add_transform(variant, backward, *call.addresses()[0], call.options)
            else:
                core.add_convolution(variant, *call.addresses()[0], spectral.core, call.options)
        core.prepare()
        self._core = core
        return core

    def _submit(self, runtime: Runtime) -> Future:
        return Future(self._prepared().submit(runtime._core), list(self._operations), runtime._is_alone)


#: Graphs whose futures were dropped on ranks. They go on in later calls, on these arrays.
_abandoned: list[tuple[_core.Future, list[_Operation]]] = []


def _abandon(core: _core.Future, operations: list[_Operation], is_alone: bool) -> None:
    if is_alone:
        with contextlib.suppress(Error):
            core.wait()
    else:
        _abandoned.append((core, operations))


class Future:
    """A graph in flight. Its arrays are the pool's until `wait` has returned or `test` has been true."""

    def __init__(self, core: _core.Future, operations: list[_Operation], is_alone: bool) -> None:
        self._core = core
        self._operations = operations
        self._if_dropped = weakref.finalize(self, _abandon, core, operations, is_alone)

    def wait(self) -> None:
        """Works on the runtime's graphs until this one is done."""
        with self._explaining():
            self._core.wait()
        self._if_dropped.detach()

    def test(self) -> bool:
        """Does a little of that work. True where `wait` would return at once."""
        with self._explaining():
            if not self._core.test():
                return False
        self._if_dropped.detach()
        return True

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            for operation in self._operations:
                if operation.spectral is not None:
                    operation.spectral.explain(error)
            raise
