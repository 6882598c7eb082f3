"""Transforms and redistributions. Constructors, `make_*` and calls are collective."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core, _options, _packed
from ._arrays import Box, Operand, SupportsDLPack, filled
from ._errors import ArgumentError, Error
from ._filters import TileFunction
from ._options import Norm
from ._packed import Sphere
from ._recovery import Recovery, Reload, reloading
from ._runtime import Runtime
from ._sides import Side, with_three_axes
from ._trips import Fields, Trips, Wishes, check_trips
from ._variants import Layout, PlanVariants, Request

Out = TypeVar("Out", bound=SupportsDLPack)


class Buffer(NamedTuple):
    """Two views of one storage, for transforms in place: `plan.forward(buffer.input, buffer.output)`."""

    input: NDArray[Any]
    output: NDArray[Any]


class Domain(NamedTuple):
    """Physical space or the spectrum of a plan, for the functions of a graph."""

    plan: Plan
    is_output: bool


class Call(NamedTuple):
    """Checked arguments. `fields` has each source with its destination."""

    layout: Layout
    options: _core.Call
    fields: list[tuple[Operand, Operand]]

    def runs(self) -> list[tuple[tuple[int, int, int], tuple[int, int, int]]]:
        return [(source.run, destination.run) for source, destination in self.fields]

    def addresses(self) -> list[tuple[int, int]]:
        return [
            (source.address + field * source.distance, destination.address + field * destination.distance)
            for source, destination in self.fields
            for field in range(source.fields)
        ]


def _join_batch(plan: _core.Plan, veto: _core.Call) -> None:
    plan.execute_batch(False, [((0, 1, 0), (0, 1, 0))], veto)


def _fields_of(name: str, batch: Iterable[object]) -> list[object]:
    if not isinstance(batch, Iterable):
        raise ArgumentError(f"{name} is a {type(batch).__name__}, not a sequence of arrays")
    return list(batch)


class Plan:
    """A 3D or 2D FFT of `shape`: complex to complex, or for a real `dtype` real to complex.

    `input` is always physical space and `output` the spectrum. The options are those of C++'s `PlanOptions`,
    with names for its enumerations. Calls take arrays of any strides; `input_strides` and `output_strides`
    are those of the arrays that the plan makes. One plan runs one call at a time.

    With `batch`, the arrays of its transforms have a leading axis. Those that it makes have that length.
    """

    _purpose: ClassVar[int] = 0
    #: For a resilient plan, on all ranks or on none. Calls other than batches then keep no copy.
    reload: Reload | None = None

    def __init__(
        self,
        runtime: Runtime,
        shape: Sequence[int],
        dtype: DTypeLike = np.complex128,
        *,
        input: Box | None = None,
        output: Box | None = None,
        input_strides: Sequence[int] | None = None,
        output_strides: Sequence[int] | None = None,
        real_axis: int = -1,
        norm: Norm | None = None,
        kinds: Sequence[str] | None = None,
        padded_shape: Sequence[int] | None = None,
        modes: Sequence[int] | None = None,
        grain: int | str = "auto",
        fusion: str = "auto",
        decomposition: str = "auto",
        process_grid: Sequence[int] = (0, 0),
        free_output: bool = False,
        effort: str = "estimate",
        tuning_seconds: float = 10,
        waves: int = 0,
        block: int = 0,
        tolerance: float = 0,
        resilient: bool = False,
        split_nyquist: bool = False,
        sphere: Sphere | float | None = None,
        mode_list: ArrayLike | None = None,
        batch: int | None = None,
    ) -> None:
        if not isinstance(runtime, Runtime):
            raise ArgumentError(f"a plan needs a Runtime first, not a {type(runtime).__name__}")
        axes = 2 if hasattr(shape, "__len__") and len(shape) == 2 else 3
        kinds = ("periodic",) * axes if kinds is None else kinds

        def along_axes(name: str, values: object, missing: int) -> tuple[int, ...]:
            return with_three_axes(() if values is None else _options.integers(name, values, axes), missing)

        def check() -> tuple[int, tuple[int, ...], dict[str, Any]]:
            try:
                element_type = _options.choose("dtype", np.dtype(dtype), _options.ELEMENT_TYPES)
            except TypeError as error:
                raise ArgumentError(str(error)) from None
            if self._purpose == 1 and np.dtype(dtype).kind == "c":
                raise ArgumentError(
                    "a RealToRealPlan needs float32 or float64; a Plan transforms complex values"
                )
            if isinstance(kinds, str) or not isinstance(kinds, Sequence) or len(kinds) != axes:
                raise ArgumentError(f"kinds is {kinds!r}, and must name one kind for each of the {axes} axes")
            if batch is not None and _options.integer("batch", batch) < 0:
                raise ArgumentError(f"batch is {batch}, and must be 0 or more")
            halved = _options.integer("real_axis", real_axis, 32)
            halved = 3 - axes + _options.choose("real_axis", halved, range(-axes, axes)) % axes
            options = {
                "input": _options.box("input", input, axes),
                "output": _options.box("output", output, axes),
                "real_axis": halved,
                "norm": _options.choose("norm", "backward" if norm is None else norm, _options.NORMS),
                "kinds": [_options.choose("a kind", kind, _options.KINDS) for kind in ["none", *kinds][-3:]],
                "padded_shape": along_axes("padded_shape", padded_shape, 0),
                "modes": along_axes("modes", modes, 0),
                "grain": _options.grain(grain),
                "fusion": _options.choose("fusion", fusion, _options.FUSIONS),
                "decomposition": _options.choose("decomposition", decomposition, _options.DECOMPOSITIONS),
                "process_grid": _options.integers("process_grid", process_grid, 2, 32),
                "free_output": bool(free_output),
                "resilient": bool(resilient),
                "effort": _options.choose("effort", effort, _options.EFFORTS),
                "tuning_seconds": _options.number("tuning_seconds", tuning_seconds),
                "waves": _options.integer("waves", waves, 32),
                "block": _options.integer("block", block),
                "tolerance": _options.number("tolerance", tolerance),
                "split_nyquist": bool(split_nyquist),
                **_packed.options_for(sphere, mode_list, axes),
            }
            for name, strides in (("input_strides", input_strides), ("output_strides", output_strides)):
                if strides is not None:
                    options[name] = along_axes(name, strides, 0)
            return element_type, with_three_axes(_options.integers("shape", shape, axes), 1), options

        element_type, lengths, options = runtime._agree(check)
        self._specification = element_type, lengths, options, kinds
        self._batch = batch
        self._attach(runtime, _core.Plan(runtime._core, self._purpose, element_type, lengths, **options))

    def _attach(self, runtime: Runtime, core: _core.Plan) -> None:
        element_type, lengths, options, kinds = self._specification
        purpose = self._purpose
        self._core = core
        boxes, strides = self._core.boxes(), self._core.strides()
        self.runtime = runtime
        axes, batch = len(kinds), self._batch
        is_packed = "sphere" in options or "mode_list" in options
        self.shape = lengths[-axes:]
        self.spectrum_shape = self._core.spectrum_shape()[-1 if is_packed else -axes :]
        self.dtype = _options.ELEMENT_TYPES[element_type]
        self.spectrum_dtype = _options.complex_type(self.dtype) if purpose == 0 else self.dtype
        self._input = Side(Box(*boxes[0]), strides[0], self.dtype, axes, batch)
        self._output = Side(Box(*boxes[1]), strides[1], self.spectrum_dtype, 1 if is_packed else axes, batch)
        self._norm: int = options["norm"]
        halved = options["real_axis"] if self.dtype != self.spectrum_dtype else None
        self._has_signs = [kind == "periodic" and axis != halved for axis, kind in enumerate(kinds, 3 - axes)]

        def with_layout(layout: Layout) -> _core.Plan:
            fixed = {"input": boxes[0], "input_strides": filled(boxes[0][1], layout[0]), "free_output": False}
            if not is_packed:
                fixed |= {"output": boxes[1], "output_strides": filled(boxes[1][1], layout[1])}
            return _core.Plan(runtime._core, purpose, element_type, lengths, **(options | fixed))

        self._layout = self._input.own_strides, self._output.own_strides
        self._variants = PlanVariants(runtime, self._core, self._layout, with_layout)

    @property
    def input_box(self) -> Box:
        """This rank's part of physical space."""
        return self._input.visible(self._input.box)

    @property
    def output_box(self) -> Box:
        """This rank's part of the spectrum."""
        return self._output.visible(self._output.box)

    @property
    def input_domain(self) -> Domain:
        return Domain(self, False)

    @property
    def output_domain(self) -> Domain:
        return Domain(self, True)

    @property
    def workspace_bytes(self) -> int:
        """The most memory that a transform uses on this rank, beside its arrays."""
        return self._core.workspace_bytes()

    def wavenumbers(self, box: Box | None = None) -> tuple[NDArray[np.float64], ...]:
        """Those of each axis in a box of the spectrum, by default this rank's. They broadcast against it.

        Along the halved axis of a real spectrum, and along one that is not periodic, they are the indices.
        """
        start, shape = box or self.output_box
        if self._output.axes == 1:
            modes = np.empty((self.output_box.size, 3), np.int64)
            self._core.wavenumbers(modes)
            first = start[0] - self.output_box.start[0]
            return tuple(modes[first : first + shape[0]].T[-len(self.shape) :].astype(float))
        axes = []
        for axis, length in enumerate(self.spectrum_shape):
            numbers = np.arange(start[axis], start[axis] + shape[axis], dtype=np.float64)
            if self._has_signs[axis]:
                numbers[numbers >= (length + 1) // 2] -= length
            axes.append(numbers.reshape([shape[axis] if other == axis else 1 for other in range(len(shape))]))
        return tuple(axes)

    def make_input(self) -> NDArray[Any]:
        """Zeros on huge pages, which the other ranks of the node reach with no copy."""
        return self._make(self._input, 0)

    def make_output(self) -> NDArray[Any]:
        return self._make(self._output, 1)

    def make_buffer(self) -> Buffer:
        if self._input.batch is not None:
            raise ArgumentError("a plan with a batch axis makes no buffer")
        memory = self._core.allocate(2, 1)
        return Buffer(self._input.view(memory), self._output.view(memory))

    def _make(self, side: Side, number: int) -> NDArray[Any]:
        return side.view(
            self._core.allocate(number, 1 if side.batch is None else side.batch), self._core.span(number)
        )

    @overload
    def forward(
        self,
        array: SupportsDLPack,
        out: None = None,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> NDArray[Any]: ...
    @overload
    def forward(
        self,
        array: SupportsDLPack,
        out: Out,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> Out: ...
    def forward(
        self,
        array: SupportsDLPack,
        out: object = None,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> object:
        """Returns `out`, or a new array. In place if both start at one address; other overlap is an error.

        `stream` is the address of the CUDA stream that orders arrays on a device.
        """
        return self._transform(False, array, out, norm, overwrite_input, stream)

    @overload
    def backward(
        self,
        array: SupportsDLPack,
        out: None = None,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> NDArray[Any]: ...
    @overload
    def backward(
        self,
        array: SupportsDLPack,
        out: Out,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> Out: ...
    def backward(
        self,
        array: SupportsDLPack,
        out: object = None,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> object:
        """As `forward`, from the output box to the input box."""
        return self._transform(True, array, out, norm, overwrite_input, stream)

    def forward_batch(
        self,
        arrays: Iterable[SupportsDLPack],
        out: Iterable[SupportsDLPack] | None = None,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> list[Any]:
        """Many fields in one pool: a list of arrays with equal strides, or one array of four dimensions."""
        return self._transform_batch(False, arrays, out, norm, overwrite_input, stream)

    def backward_batch(
        self,
        arrays: Iterable[SupportsDLPack],
        out: Iterable[SupportsDLPack] | None = None,
        *,
        norm: Norm | None = None,
        overwrite_input: bool = False,
        stream: int = 0,
    ) -> list[Any]:
        return self._transform_batch(True, arrays, out, norm, overwrite_input, stream)

    def convolve(
        self,
        array: Fields,
        kernel: ArrayLike | SupportsDLPack | TileFunction,
        out: Fields | None = None,
        *,
        norm: Norm | None = None,
        stream: int = 0,
        reads: Sequence[SupportsDLPack] = (),
        writes: Sequence[SupportsDLPack] = (),
        whole_lines: int | None = None,
        movable: bool = False,
    ) -> Any:
        """Forward, a change of the spectrum while it is in the cache, and backward. Returns as `forward`.

        `kernel` is an array of factors that broadcasts to the output box, or `kernel(tile, spectrum, *reads,
        *writes)`, which changes a tile's values or returns new ones. `out` has the strides of `array`, and
        may be `array`. Both may be tuples: the function then gets as many spectra as the longer one has.
        """
        return self._run_trips(
            True, array, kernel, out, Wishes(reads, writes, whole_lines, movable), norm, stream
        )

    def through_space(
        self,
        array: Fields,
        function: TileFunction,
        out: Fields | None = None,
        *,
        norm: Norm | None = None,
        stream: int = 0,
        reads: Sequence[SupportsDLPack] = (),
        writes: Sequence[SupportsDLPack] = (),
        whole_lines: int | None = None,
        movable: bool = False,
    ) -> Any:
        """The mirror of `convolve`: backward, `function` in physical space, and forward."""
        return self._run_trips(
            False, array, function, out, Wishes(reads, writes, whole_lines, movable), norm, stream
        )

    def recovery(self) -> Recovery | None:
        """Once after a resilient call that lost ranks, and else None. Collective where it is not None."""
        taken = _core.take_recovery(self._variants.last_used)
        if taken is None:
            return None
        lost, runtime, core, sources, results = taken
        plan = copy.copy(self)
        element_type, lengths, options, kinds = self._specification
        plan._specification = (
            element_type,
            lengths,
            options | {"process_grid": (0, 0), "decomposition": 0},
            kinds,
        )
        plan._attach(Runtime._of(runtime), core)
        views = [
            [
                (plan._output if is_output else plan._input)._replace(batch=None).view(memory)
                for memory, is_output in fields
            ]
            for fields in (sources, results)
        ]
        return Recovery(tuple(lost), plan.runtime, plan, *views)

    def statistics(self) -> dict[str, Any]:
        """Of the last call, on all ranks, as in a statistics file. Collective."""
        return dict(json.loads(self._variants.last_used.statistics()))

    def rank_speeds(self) -> list[float]:
        """Each rank's speed in the calls so far, where the fastest has 1. Collective."""
        return self._variants.last_used.rank_speeds()

    def suggest_boxes(self) -> tuple[Box, Box]:
        """This rank's input and output box in a layout that fits those speeds, for a new plan. Collective."""
        input_box, output_box = self._variants.last_used.suggest_boxes()
        return self._input.visible(input_box), self._output.visible(output_box)

    def _transform(
        self,
        backward: bool,
        array: object,
        out: object,
        norm: Norm | None,
        overwrite_input: bool,
        stream: int,
    ) -> object:
        results = [out]
        is_batch = self._input.batch is not None

        def check() -> Request:
            call = self._check_transform(backward, [array], results, norm, overwrite_input, stream)
            if is_batch:
                return Request(
                    call.layout,
                    call.options,
                    lambda plan, options: plan.execute_batch(backward, call.runs(), options),
                )
            self._add_reload(call.options, backward)
            return Request(
                call.layout,
                call.options,
                lambda plan, options: plan.execute(backward, *call.addresses()[0], options),
            )

        self._variants.run(
            "backward" if backward else "forward",
            check,
            _join_batch if is_batch else lambda plan, veto: plan.execute(backward, 0, 0, veto),
        )
        return results[0]

    def _transform_batch(
        self,
        backward: bool,
        arrays: Iterable[object],
        out: Iterable[object] | None,
        norm: Norm | None,
        overwrite_input: bool,
        stream: int,
    ) -> list[Any]:
        results: list[object] = []

        def check() -> Request:
            sources = _fields_of("the batch", arrays)
            results.extend([None] * len(sources) if out is None else _fields_of("out", out))
            call = self._check_transform(backward, sources, results, norm, overwrite_input, stream)
            return Request(
                call.layout,
                call.options,
                lambda plan, options: plan.execute_batch(backward, call.runs(), options),
            )

        self._variants.run(
            "backward" if backward else "forward",
            check,
            _join_batch,
        )
        return results

    def _add_reload(self, options: _core.Call, backward: bool) -> None:
        if self.reload is None:
            return
        if not callable(self.reload):
            raise ArgumentError(f"reload is a {type(self.reload).__name__}, not a function")
        # The library only borrows it.
        self._reloading = reloading(self.reload, self._output if backward else self._input)
        _core.set_reload(options, self._reloading)

    def _call_options(self, norm: Norm | None, overwrite_input: bool, stream: int) -> _core.Call:
        if _options.integer("stream", stream) < 0:
            raise ArgumentError(f"stream is {stream}, and must be the address of a CUDA stream")
        number = self._norm if norm is None else _options.choose("norm", norm, _options.NORMS)
        return _core.Call(number, bool(overwrite_input), int(stream))

    def _check_transform(
        self,
        backward: bool,
        arrays: list[object],
        results: list[Any],
        norm: Norm | None,
        overwrite_input: bool,
        stream: int,
    ) -> Call:
        """Puts new arrays in place of the `results` that are None."""
        options = self._call_options(norm, overwrite_input, stream)
        if len(arrays) != len(results):
            raise ArgumentError(f"the batch has {len(arrays)} sources but {len(results)} destinations")
        sources, destinations = (self._output, self._input) if backward else (self._input, self._output)
        fields = []
        for field, array in enumerate(arrays):
            source = sources.check("the array", array, overwrite_input, stream)
            if results[field] is None:
                results[field] = destinations.result_for(source)
            fields.append((source, destinations.check("out", results[field], True, stream)))
            if source.fields != fields[-1][1].fields:
                raise ArgumentError(
                    f"the batch has {source.fields} sources but {fields[-1][1].fields} destinations"
                )
        layouts = {(b.strides, a.strides) if backward else (a.strides, b.strides) for a, b in fields}
        if len(layouts) > 1:
            raise ArgumentError("the fields of a batch must have equal strides")
        return Call(layouts.pop() if layouts else self._layout, options, fields)

    def _check_trips(
        self, is_convolution: bool, array: object, kernel: object, out: object, wishes: Wishes, stream: int
    ) -> Trips:
        outer, inner = (self._input, self._output) if is_convolution else (self._output, self._input)
        return check_trips(is_convolution, outer, inner, array, kernel, out, wishes, stream)

    def _run_trips(
        self,
        is_convolution: bool,
        array: object,
        kernel: object,
        out: object,
        wishes: Wishes,
        norm: Norm | None,
        stream: int,
    ) -> object:
        results = []

        def check() -> Request:
            options = self._call_options(norm, False, stream)
            trips = self._check_trips(is_convolution, array, kernel, out, wishes, stream)
            results.append(trips.result)
            self._add_reload(options, not is_convolution)
            if trips.work.conversion and self.runtime._finish_graphs():
                trips.work.convert_again()

            def run(plan: _core.Plan, options: _core.Call) -> None:
                try:
                    plan.execute_trips(_core.RoundTrip.of(*trips.arguments()), options)
                except Error as error:
                    trips.work.explain(error)
                    raise

            return Request(trips.layout, options, run)

        self._variants.run("convolve" if is_convolution else "through space", check, _join_batch)
        return results[0]


class RealToRealPlan(Plan):
    """Reals to reals, where `kinds` has no periodic axis."""

    _purpose = 1


class Redistribution(Plan):
    """Moves a grid unchanged: `forward` from the input boxes to the output boxes, `backward` back."""

    _purpose = 2
