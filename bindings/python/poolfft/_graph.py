"""Transforms that are recorded once, and run from one pool while Python goes on."""

from __future__ import annotations

import contextlib
import json
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _options
from ._arrays import SupportsDLPack
from ._errors import ArgumentError, Error
from ._filters import Filter, TileFunction
from ._options import Norm
from ._plan import Domain, Plan
from ._runtime import Runtime
from ._trips import Fields, Wishes, check_function
from ._variants import Layout


class _Operation(NamedTuple):
    plan: Plan
    layout: Layout
    #: Adds it to the library's graph, for the library's plan of that layout. It keeps its arrays alive.
    record: Callable[[_core.Graph, _core.Plan], object]
    work: Filter | None = None
    written: Sequence[object] = ()

    def writes_factors_of(self, other: _Operation) -> bool:
        """The library sees only their converted copy."""
        if other.work is None or other.work.conversion is None:
            return False
        factors = other.work.conversion[0]
        return any(
            isinstance(array, np.ndarray) and np.may_share_memory(array, factors) for array in self.written
        )


class Reduction:
    """What a reduction found in its graph's last run, with the same bits on all ranks."""

    def __init__(self) -> None:
        self._core: _core.Reduction | None = None
        self._operation: _Operation | None = None

    def value(self, index: int = 0) -> float:
        if self._core is None:
            raise ArgumentError("this reduction has no value before its graph has run")
        return self._core.value(_options.integer("index", index, 32))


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
        self._last_run: _core.Future | None = None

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
        array: Fields,
        kernel: ArrayLike | SupportsDLPack | TileFunction,
        out: Fields,
        *,
        norm: Norm | None = None,
        stream: int = 0,
        reads: Sequence[SupportsDLPack] = (),
        writes: Sequence[SupportsDLPack] = (),
        whole_lines: int | None = None,
        movable: bool = False,
    ) -> None:
        self._add_trips(
            True, plan, array, kernel, out, Wishes(reads, writes, whole_lines, movable), norm, stream
        )

    def through_space(
        self,
        plan: Plan,
        array: Fields,
        function: TileFunction,
        out: Fields,
        *,
        norm: Norm | None = None,
        stream: int = 0,
        reads: Sequence[SupportsDLPack] = (),
        writes: Sequence[SupportsDLPack] = (),
        whole_lines: int | None = None,
        movable: bool = False,
    ) -> None:
        self._add_trips(
            False, plan, array, function, out, Wishes(reads, writes, whole_lines, movable), norm, stream
        )

    def apply(
        self,
        domain: Domain,
        function: TileFunction,
        *,
        reads: Sequence[SupportsDLPack] = (),
        writes: Sequence[SupportsDLPack] = (),
        whole_lines: int | None = None,
        movable: bool = False,
    ) -> None:
        """Calls `function(tile, *reads, *writes)` for tiles that cover the domain.

        It changes what it writes, or returns the new values.
        """
        self._add_function(domain, function, Wishes(reads, writes, whole_lines, movable), None, 0)

    def reduce(
        self,
        combine: str,
        domain: Domain,
        function: TileFunction,
        *,
        values: int = 1,
        reads: Sequence[SupportsDLPack] = (),
        writes: Sequence[SupportsDLPack] = (),
        whole_lines: int | None = None,
        movable: bool = False,
    ) -> Reduction:
        """The same for a function that returns up to 8 `values`. `combine` is "sum", "min" or "max"."""
        return self._add_function(
            domain, function, Wishes(reads, writes, whole_lines, movable), combine, values
        )

    def wait_for(self, reduction: Reduction) -> None:
        """The functions that are recorded from now on wait for this reduction, and may read its value."""

        def check() -> _Operation:
            earlier = getattr(reduction, "_operation", None)
            if earlier is None or not any(earlier is operation for operation in self._operations):
                raise ArgumentError("a graph can wait only for its own reductions")

            def record(core: _core.Graph, variant: _core.Plan) -> None:
                assert reduction._core is not None
                core.wait_for(reduction._core)

            return _Operation(earlier.plan, earlier.layout, record)

        self._add(check)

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
            self._check_plan(plan, out)
            call = plan._check_transform(backward, [array], [out], norm, overwrite_input, stream)

            def record(core: _core.Graph, variant: _core.Plan) -> None:
                for source, destination in call.addresses():
                    core.add_transform(variant, backward, source, destination, call.options)

            return _Operation(plan, call.layout, record, written=[out])

        self._add(check)

    def _add_trips(
        self,
        is_convolution: bool,
        plan: Plan,
        array: object,
        kernel: object,
        out: object,
        wishes: Wishes,
        norm: Norm | None,
        stream: int,
    ) -> None:
        def check() -> _Operation:
            self._check_plan(plan, out)
            options = plan._call_options(norm, False, stream)
            trips = plan._check_trips(is_convolution, array, kernel, out, wishes, stream)

            def record(core: _core.Graph, variant: _core.Plan) -> None:
                core.add_trips(variant, _core.RoundTrip.of(*trips.arguments()), options)

            return _Operation(
                plan,
                trips.layout,
                record,
                trips.work,
                [*(field.owner for field in trips.outputs), *wishes.writes],
            )

        self._add(check)

    def _add_function(
        self, domain: Domain, function: TileFunction, wishes: Wishes, combine: str | None, values: int
    ) -> Reduction:
        reduction = Reduction()

        def check() -> _Operation:
            if not isinstance(domain, Domain):
                raise ArgumentError("a function needs a plan's input_domain or output_domain first")
            plan, is_output = domain
            self._check_plan(plan, ())
            combination = 0 if combine is None else _options.choose("combine", combine, ("sum", "min", "max"))
            results = 0 if combine is None else 1 + _options.choose("values", values, range(1, 9))
            side = plan._output if is_output else plan._input
            work, strides = check_function(function, side, wishes, 0, results=results)

            def record(core: _core.Graph, variant: _core.Plan) -> None:
                reduction._core = core.add_function(variant, is_output, work.core, combination)

            layout = (plan._layout[0], strides) if is_output else (strides, plan._layout[1])
            reduction._operation = _Operation(plan, layout, record, work, list(wishes.writes))
            return reduction._operation

        self._add(check)
        return reduction

    def _check_plan(self, plan: Plan, out: object) -> None:
        if not isinstance(plan, Plan) or plan.runtime is not self._runtime:
            raise ArgumentError("a graph takes only plans of its own runtime")
        if out is None:
            raise ArgumentError("the operations of a graph need out")

    def _add(self, check: Callable[[], _Operation]) -> None:
        try:
            added = check()
            if any(
                added.writes_factors_of(other) or other.writes_factors_of(added) for other in self._operations
            ):
                raise ArgumentError(
                    "this graph writes the factors of its own convolution: compute them in an earlier one"
                )
            self._operations.append(added)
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
        for operation in self._operations:
            operation.record(core, operation.plan._variants.plan_for(operation.layout))
        core.prepare()
        self._core = core
        return core

    def _submit(self, runtime: Runtime) -> Future:
        converted = [
            operation.work for operation in self._operations if operation.work and operation.work.conversion
        ]
        # The last run may still read converted factors, or the reductions of a graph that has grown since.
        if self._last_run is not None and (converted or self._core is None):
            with contextlib.suppress(Error):
                self._last_run.wait()
        if converted:
            runtime._finish_graphs()
        for work in converted:
            work.convert_again()
        self._last_run = self._prepared().submit(runtime._core)
        return Future(self._last_run, list(self._operations), runtime._is_alone)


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
                if operation.work is not None:
                    operation.work.explain(error)
            raise
