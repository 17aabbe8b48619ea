"""From the calls of a region to the problem of its forward pass."""

import math
from collections.abc import Iterator, Sequence

from ..graphs.operations import INDICES, value_of
from ..graphs.program import Program
from ..graphs.region import module_of
from ..importer.expressions import Point, express, probes
from ..importer.names import Names
from ..importer.signature import MAX_TENSORS
from ..manifest import Tensor, evaluate
from . import LeftOut
from .draft import Case, Draft, as_python, dense_strides, dims_among, type_name
from .recording import Lengths, Sample, Seen

MAX_CASES = 4
DIM_NAMES = "STUVWXY"
# A dim reaches this many times its largest value, if the tensors then stay small, and else twice.
FAR_REACHES = (16, 4)
SMALL_ELEMENTS = 1 << 22
VAGUE_ROLES = {"self", "input", "other", "tensors", "mat1", "mat2"}


def input_names(seen: Seen) -> list[str]:
    """A weight is named after its module, and another operand after its first use."""
    names, program = Names(), seen.region.program
    names.taken |= {"aten", "reference", "seed", "out"}
    names.taken |= {
        f"{stem}{i}" for stem in ("t", "out") for i in range(len(program.templates) + 1)
    }
    wishes = {use.operand: use.role for use in reversed(seen.uses) if use.role not in VAGUE_ROLES}
    wishes |= {place: "_".join(name.split(".")[-2:]) for place, name in seen.weights.items()}
    return [names.take(wishes.get(place, "x").lower()) for place in range(len(program.operands))]


def choose_dims(
    calls: list[Lengths], related: bool, longest_first: bool
) -> tuple[list[Point], list[list[str]]]:
    """The dims at each call, and the operands' shapes. Axes that are always equal share a dim.
    With `related`, so do those that any expression connects."""
    shapes = calls[0].shapes
    columns = {
        (place, axis): [call.shapes[place][axis] for call in calls]
        for place, shape in enumerate(shapes)
        for axis in range(len(shape))
    }
    points: list[Point] = [{} for _ in calls]
    found = {}
    for (place, axis), column in sorted(
        columns.items(), key=lambda item: sum(item[1]), reverse=longest_first
    ):
        known = express(column, points)
        if known is None or not (related or known.isdigit() or known in points[0]):
            wishes = ("B" if axis == 0 and len(shapes[place]) > 1 else "") + DIM_NAMES
            known = next((name for name in wishes if name not in points[0]), None)
            if known is None:
                raise LeftOut("too many of its lengths vary")
            for point, length in zip(points, column, strict=True):
                point[known] = length
        found[place, axis] = known
    return points, [[found[i, axis] for axis in range(len(each))] for i, each in enumerate(shapes)]


def range_choices(
    points: list[Point], shapes: list[list[str]], results: int
) -> Iterator[dict[str, tuple[int, int]]]:
    """The widest first. `results` is how many elements the largest call gives."""
    least = {name: min(point[name] for point in points) for name in points[0]}
    most = {name: max(point[name] for point in points) for name in points[0]}

    def is_small(reach: int) -> bool:
        far = {name: reach * length for name, length in most.items()}
        varying = [shape for shape in shapes if not "".join(shape).isdigit()]
        elements = sum(math.prod(evaluate(axis, far) for axis in shape) for shape in varying)
        return bool(elements + results * reach ** len(far) <= SMALL_ELEMENTS)

    for reach in (next(filter(is_small, FAR_REACHES), 2), 1):
        for lows in (dict.fromkeys(least, 1), least):
            yield {name: (lows[name], reach * most[name]) for name in most}


def add_limits(draft: Draft, seen: Seen) -> None:
    """Only values that the model's own operations would refuse are ruled out."""
    for use in seen.uses:
        tensor = draft.inputs[use.operand]
        if use.role == "running_var":
            draft.positive.append(tensor.name)
        if "int" in tensor.dtype:
            _, table, axis = INDICES[use.operation]
            shape = value_of(use.arguments[table]).shape
            rows = shape[min(axis, len(shape) - 1)]
            if not str(rows).isdigit():
                raise LeftOut("it indexes a tensor whose length may vary")
            limits = draft.limits.setdefault(tensor.name, {"range": [0, int(rows) - 1]})
            limits["range"][1] = min(limits["range"][1], int(rows) - 1)
            if "ignore_index" in use.arguments:
                limits["sentinels"] = [use.arguments["ignore_index"]]
    for tensor in draft.inputs:
        if tensor.dtype == "bool":
            draft.limits[tensor.name] = {"range": [0, 1]}


def notes_on(program: Program) -> list[str]:
    """The module that each statement comes from, where that changes."""
    modules = [".".join(module_of(node).split(".")[-2:]) for node, _ in program.templates]
    return [new if new != old else "" for old, new in zip(["", *modules], modules, strict=False)]


def attempts(
    seen: Seen, calls: list[Lengths], sample: Sample
) -> Iterator[tuple[Draft, list[str], list[Point]]]:
    """Drafts with no outputs yet, each with the region's sizes and the dims of the calls."""
    names, program = input_names(seen), seen.region.program
    for related, longest_first in ((False, False), (True, False), (True, True)):
        points, shapes = choose_dims(calls, related, longest_first)
        columns = zip(*(call.sizes for call in calls), strict=True)
        sizes = [express(column, points) or "" for column in columns]
        if not all(sizes):
            continue
        inputs = [
            Tensor(name, type_name(x.dtype), shape, dense_strides(shape, x.stride()))
            for name, x, shape in zip(names, sample.operands, shapes, strict=True)
        ]
        statements, returned = program.spelled(names, [as_python(size) for size in sizes])
        for ranges in range_choices(points, shapes, sample.result_elements):
            dims = dims_among(inputs, ranges)
            yield Draft(dims, inputs, statements, returned, notes_on(program)), sizes, points


def fitted(seen: Seen, samples: Sequence[Sample], calls: list[Lengths]) -> tuple[Draft, list[str]]:
    largest = max(samples, key=lambda sample: sample.result_elements)
    failure = LeftOut("no expression gives its lengths")
    for draft, sizes, points in attempts(seen, calls, largest):
        cases = [Case(points[calls.index(x.lengths)], x.calls, x.operands) for x in samples]
        try:
            forms = draft.measure(probes(draft.ranges()) + [case.point for case in cases])
        except LeftOut as why:
            failure = why
            continue
        for place, (dtype, shape) in enumerate(forms):
            name = f"out{place}" if len(forms) > 1 else "out"
            strides = dense_strides(shape, largest.result_strides[place])
            draft.outputs.append(Tensor(name, type_name(dtype), shape, strides))
        draft.cases = cases
        return draft, sizes
    raise failure


def forward_draft(seen: Seen, samples: list[Sample], train: bool) -> tuple[Draft, list[str]]:
    """Also returns the region's sizes. If no dims fit all calls, it is for the first sample."""
    if max(len(samples[0].operands), len(samples[0].result_strides)) > MAX_TENSORS:
        raise LeftOut(f"it has over {MAX_TENSORS} tensors")
    try:
        draft, sizes = fitted(seen, samples[:MAX_CASES], list(seen.lengths))
    except LeftOut:
        draft, sizes = fitted(seen, samples[:1], [samples[0].lengths])
        draft.cases[0].calls = seen.lengths[samples[0].lengths]
    types = [type_name(value_of(node).dtype) for node in seen.region.results]
    if types != [output.dtype for output in draft.outputs]:
        raise LeftOut("its operations give other types outside the model")
    for place in seen.weights:
        draft.inputs[place].constant = not train
    add_limits(draft, seen)
    return draft, sizes
