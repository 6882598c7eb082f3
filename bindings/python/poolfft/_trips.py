"""Checks the arguments of a function that works on a plan's arrays, or between its transforms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from . import _filters, _options
from ._arrays import Operand, Strides, SupportsDLPack, type_of
from ._errors import ArgumentError
from ._filters import Filter, View
from ._sides import Side

Fields = SupportsDLPack | tuple[SupportsDLPack, ...]


class Wishes(NamedTuple):
    reads: Iterable[SupportsDLPack]
    writes: Iterable[SupportsDLPack]
    whole_lines: int | None
    movable: bool

    def lists(self) -> list[tuple[str, Iterable[SupportsDLPack]]]:
        named = [("reads", self.reads), ("writes", self.writes)]
        for name, given in named:
            if not isinstance(given, (list, tuple)):
                raise ArgumentError(f"{name} is a {type(given).__name__}, not a list of arrays")
        return named


def common_strides(operands: Iterable[Operand], default: Strides, what: str) -> Strides:
    found = {operand.strides for operand in operands}
    if len(found) > 1:
        raise ArgumentError(f"{what} must have equal strides")
    return found.pop() if found else default


def check_function(
    function: Any, side: Side, wishes: Wishes, stream: int, fields: int = 0, results: int = 0
) -> tuple[Filter, Strides]:
    """With the strides of its arrays. It gets `fields` views of that side before them."""
    arrays = []
    for name, given in wishes.lists():
        for array in given:
            dtype = type_of(f"an array in {name}", array, stream)
            checked = side.of_one_grid(dtype).check(f"an array in {name}", array, name == "writes", stream)
            arrays.append((dtype, name == "writes", checked))
    if fields == 0 and not arrays:
        raise ArgumentError("a function needs an array")
    views = [View(side.dtype, True, None)] * fields + [View(*array) for array in arrays]
    work = _filters.of_function(function, views, side, results)
    axis = None
    if wishes.whole_lines is not None:
        number = _options.integer("whole_lines", wishes.whole_lines)
        axis = (
            3 - side.axes + _options.choose("whole_lines", number, range(-side.axes, side.axes)) % side.axes
        )
    accesses = [(checked.address, dtype.itemsize, is_written) for dtype, is_written, checked in arrays]
    work.core.describe(accesses, bool(wishes.movable), axis, results)
    strides = common_strides((checked for _, _, checked in arrays), side.own_strides, "a function's arrays")
    return work._replace(owner=(work.owner, arrays)), strides


class Trips(NamedTuple):
    is_convolution: bool
    inputs: list[Operand]
    outputs: list[Operand]
    work: Filter
    layout: tuple[Strides, Strides]
    result: Any

    def arguments(self) -> tuple[bool, Any, int, list[int], int, list[int]]:
        def addresses(fields: list[Operand]) -> list[int]:
            return [
                field.address and field.address + trip * field.distance
                for trip in range(self.inputs[0].fields)
                for field in fields
            ]

        inputs, outputs = self.inputs, self.outputs
        return (
            self.is_convolution,
            self.work.core,
            len(inputs),
            addresses(inputs),
            len(outputs),
            addresses(outputs),
        )


def check_trips(
    is_convolution: bool,
    outer: Side,
    inner: Side,
    array: object,
    kernel: Any,
    out: object,
    wishes: Wishes,
    stream: int,
) -> Trips:
    sources = array if isinstance(array, tuple) else (array,)
    if not sources:
        raise ArgumentError("a function needs a field")
    inputs = [outer.check("the array", source, False, stream) for source in sources]
    if out is None:
        made = tuple(outer.result_for(source, source.strides) for source in inputs)
        out = made if isinstance(array, tuple) else made[0]
    outputs = [
        outer.check("out", result, True, stream) for result in (out if isinstance(out, tuple) else (out,))
    ]
    if len({field.fields for field in inputs + outputs}) > 1:
        raise ArgumentError("the arrays of a batch have unlike numbers of fields")
    strides = common_strides(inputs + outputs, (), "the arrays that are transformed and their results")
    if _filters.is_function(kernel):
        work, own = check_function(kernel, inner, wishes, stream, max(len(inputs), len(outputs)))
    elif is_convolution and not any(given for _, given in wishes.lists()):
        work, own = _filters.multiplying(kernel, inner.shape, inner.dtype, stream), inner.own_strides
    else:
        raise ArgumentError(
            f"the function is a {type(kernel).__name__}: only convolve takes factors, and no arrays"
        )
    return Trips(
        is_convolution, inputs, outputs, work, (strides, own) if is_convolution else (own, strides), out
    )
