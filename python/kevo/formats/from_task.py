"""From a GPU MODE task to an operation. A task declares no tensors, so its code is run for them."""

import ast
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from ..importer import Refusal
from ..importer.expressions import product
from ..importer.signature import MAX_TENSORS
from .dims import Column, Dims, varies
from .dry_run import UNSET, DryRun
from .fields import refuse_unknown_settings
from .operation import Operand, Operation, Scalar, Workload, new_names
from .sources import loaded
from .tasks import REFERENCE, Task

NOT_UNIQUE = {"_linalg_eigh", "linalg_eig", "_linalg_svd"}


def spelled(value: Any, place: str, leaf: Callable[[str, Any], str]) -> str:
    """Python for tuples, lists and dicts like `value`, with what `leaf` gives for the rest."""
    if type(value) is dict:
        items = [f"{k!r}: {spelled(v, f'{place}[{k!r}]', leaf)}" for k, v in value.items()]
        return f"{{{', '.join(items)}}}"
    if type(value) in (tuple, list) or (isinstance(value, tuple) and place.startswith("results")):
        text = ", ".join(spelled(item, f"{place}[{i}]", leaf) for i, item in enumerate(value))
        return f"[{text}]" if type(value) is list else f"({text}{',' * (len(value) == 1)})"
    if not isinstance(value, torch.Tensor | int | float | str | None):
        raise Refusal(
            f"its {place} is a {type(value).__name__}, and kernels take only tensors and numbers"
        )
    return leaf(place, value)


def leaves_of(value: Any, place: str) -> dict[str, Any]:
    found: dict[str, Any] = {}

    def note(place: str, leaf: Any) -> str:
        found[place] = leaf
        return ""

    spelled(value, place, note)
    return found


def own_names(reference: str) -> dict[str, str]:
    """What ref_kernel calls the parts of its argument, as in `a, b = data`."""
    for node in ast.walk(ast.parse(reference)):
        if isinstance(node, ast.FunctionDef) and node.name == "ref_kernel" and node.args.args:
            for statement in ast.walk(node):
                match statement:
                    case ast.Assign(targets=[ast.Tuple(elts=parts)], value=ast.Name(id=whole)):
                        if whole == node.args.args[0].arg:
                            names = (ast.unparse(part).strip("_") for part in parts)
                            return {f"data[{i}]": name for i, name in enumerate(names) if name}
    return {}


def dense_order(tensors: list[torch.Tensor]) -> list[int] | None:
    """An order of the axes, the outermost first, in which all are contiguous."""
    orders = [list(range(tensors[0].dim()))]
    orders += [sorted(orders[0], key=t.stride, reverse=True) for t in tensors]
    orders += [sorted(orders[0], key=lambda a: (-t.stride(a), -t.size(a))) for t in tensors]
    return next((o for o in orders if all(t.permute(o).is_contiguous() for t in tensors)), None)


@dataclass
class Call:
    """Of the task's code, for one test or benchmark."""

    making: DryRun
    data: Any
    seen: DryRun
    results: Any = None


class Importer:
    def __init__(self, task: Task, workloads: list[Workload], module: Any) -> None:
        self.names = new_names()
        self.wishes = own_names(task.sources[REFERENCE])
        self.dims = Dims(self.names)
        self.operation = Operation(
            task.description, task.sources, workloads, self.dims, {"task": task.name}
        )
        self.calls = []
        for workload in workloads:
            making = DryRun()
            data = making.call(module.generate_input, **workload.arguments)
            self.calls.append(Call(making, data, DryRun()))
        self.given = self.across([call.data for call in self.calls], "data")
        for call in self.calls:
            call.results = call.seen.call(module.ref_kernel, call.data)
        self.results = self.across([call.results for call in self.calls], "results")
        self.operation.seen = max((call.seen for call in self.calls), key=lambda s: s.peak_elements)
        self.operation.ran_through = True
        self.texts: dict[str, str] = {}  # for each place in the data, what reference.py puts there
        self.buffers: dict[str, Operand] = {}

    def across(self, values: list[Any], place: str) -> dict[str, list[Any]]:
        """For each leaf, its value in each call."""
        forms = {spelled(v, place, lambda _, x: str(getattr(x, "ndim", ""))) for v in values}
        leaves = [leaves_of(value, place) for value in values]
        if (
            count := max(sum(map(torch.is_tensor, each.values())) for each in leaves)
        ) > MAX_TENSORS:
            raise Refusal(f"its {place} holds {count} tensors, and the limit is {MAX_TENSORS}")
        if len(forms) > 1:
            raise Refusal(
                f"its {place} holds other tensors from case to case; a kernel's are fixed"
            )
        return {key: [each[key] for each in leaves] for key in leaves[0]}

    def wish_for(self, place: str) -> str:
        head = place[: place.find("]") + 1]
        return self.wishes.get(head, head) + place[len(head) :]

    def operand(self, wish: str, place: str, tensors: list[Any]) -> Operand:
        dtypes = list(dict.fromkeys(tensor.dtype for tensor in tensors))
        dtype = functools.reduce(torch.promote_types, dtypes)
        shapes = [tuple(tensor.shape) for tensor in tensors]
        if any(0 in shape for shape in shapes):
            raise Refusal(f"its {place} is empty in a case, which kernels cannot take")
        conversion = f".to({dtype})" if len(dtypes) > 1 else ""
        return Operand(self.names.take(wish), place, dtype, shapes, conversion=conversion)

    def is_buffer(self, tensors: list[Any]) -> bool:
        """Whether it is only a place for a result."""
        for call, tensor in zip(self.calls, tensors, strict=True):
            use = call.seen.use_of(tensor)
            is_blank = use.overwritten >= tensor.untyped_storage().nbytes()
            if use.read or not (is_blank or call.making.drawn(tensor) == UNSET and not use.changed):
                return False
        return True

    def declare_named_dims(self, operands: list[Operand]) -> None:
        """The lengths that are arguments of generate_input keep their names."""
        columns = {column for each in operands for column in zip(*each.shapes, strict=True)}
        for name in self.operation.workloads[0].arguments:
            values: Any = tuple(each.arguments.get(name) for each in self.operation.workloads)
            is_new = (
                all(type(v) is int for v in values) and values not in self.dims.columns.values()
            )
            if is_new and values in columns and varies(values):
                self.dims.declare(name, values)

    def spell_axes(self, operand: Operand) -> None:
        columns: list[Column] = list(zip(*operand.shapes, strict=True))
        operand.axes = [
            self.dims.formula_for(column) or self.dims.declare(f"{operand.name}_axis{i}", column)
            for i, column in enumerate(columns)
        ]

    def add_input(self, operand: Operand, is_buffer: bool = False) -> None:
        tensors = self.given[operand.place]
        calls = list(zip(self.calls, tensors, strict=True))
        self.spell_axes(operand)
        operand.note_draws({call.making.drawn(tensor) for call, tensor in calls})
        operand.generated = not is_buffer
        operand.inout = not is_buffer and any(c.seen.use_of(t).changed for c, t in calls)
        order = dense_order(tensors)
        if order is None:
            operand.conversion += ".contiguous()"
        elif order != sorted(order):
            inner = [order[order.index(axis) + 1 :] for axis in sorted(order)]
            operand.strides = [product([operand.axes[axis] for axis in axes]) for axes in inner]
        if operand.inout and operand.conversion:
            raise Refusal(f"it updates {operand.name} in place, whose type or layout is not fixed")
        self.operation.arguments.append(operand)
        self.texts[operand.place] = operand.passed() + ".clone()" * is_buffer

    def add_buffer(self, operand: Operand) -> None:
        axes = [self.dims.formula_for(column) for column in zip(*operand.shapes, strict=True)]
        if None in axes:  # its shape tells the reference something, so the kernel gets it too
            self.add_input(operand, is_buffer=True)
            return
        shape = ", ".join(str(axis).replace("/", "//") for axis in axes)
        self.texts[operand.place] = f"torch.empty([{shape}], dtype={operand.dtype}, device=_DEVICE)"
        self.buffers[operand.place] = operand
        self.names.taken.discard(operand.name)

    def add_number(self, place: str, values: list[Any]) -> None:
        kinds = set(map(type, values))
        if len(set(values)) == 1:
            self.texts[place] = f"float('{values[0]}')" if kinds == {float} else repr(values[0])
        elif kinds == {int} and (formula := self.dims.formula_for(tuple(values))):
            self.texts[place] = formula.replace("/", "//")
        elif kinds <= {bool, int, float}:
            name = self.texts[place] = self.names.take(self.wish_for(place))
            kind = "f32" if float in kinds else "i64"
            taken = f"float({place})" if float in kinds else f"int({place})"
            self.operation.arguments.append(Scalar(name, taken, kind, values))
        else:
            raise Refusal(f"its {place} is text that differs from case to case")

    def add_output(self, place: str, tensors: list[Any]) -> str:
        """Returns where a submission finds it, given the operator's `results`."""
        if not torch.is_tensor(tensors[0]):
            raise Refusal(f"its {place} is not a tensor")
        origin = next((key for key, given in self.given.items() if given[0] is tensors[0]), None)
        if any(each.inout and each.place == origin for each in self.operation.inputs()):
            return str(origin)
        wish = self.wish_for(origin) if origin in self.buffers else "out"
        output = self.operand(wish, place, tensors)
        for buffer in self.buffers.values():  # a reference may return more precision than is asked
            if output.dtype == torch.float64 and buffer.shapes == output.shapes:
                output.dtype = buffer.dtype
        self.spell_axes(output)
        self.operation.outputs.append(output)
        return f"results[{len(self.operation.outputs) - 1}]" + f".view({output.dtype})" * (
            output.is_bytes()
        )

    def dim_lines(self, code: str) -> list[str]:
        lines = []
        for name in self.dims.dynamic():
            having = [each for each in self.operation.inputs() if name in each.axes]
            if having and re.search(rf"\b{name}\b", code):
                lines.append(f"{name} = {having[0].name}.shape[{having[0].axes.index(name)}]")
        return lines

    def finish(self) -> Operation:
        operation = self.operation
        tensors = {place: each for place, each in self.given.items() if torch.is_tensor(each[0])}
        operands = [self.operand(self.wish_for(p), p, each) for p, each in tensors.items()]
        buffers = [each for each in operands if self.is_buffer(tensors[each.place])]
        inputs = [each for each in operands if each not in buffers]
        self.declare_named_dims(inputs)
        for operand in inputs:
            self.add_input(operand)
        for operand in buffers:
            self.add_buffer(operand)
        for place in self.given:
            if place not in tensors:
                self.add_number(place, self.given[place])
        found = {place: self.add_output(place, each) for place, each in self.results.items()}
        if len(operation.outputs) == 1:  # the operator then returns no tuple
            found = {place: text.replace("results[0]", "results") for place, text in found.items()}
        operation.record["returned"] = spelled(
            self.calls[0].results, "results", lambda p, _: found[p]
        )
        data = spelled(self.calls[0].data, "data", lambda place, _: self.texts[place])
        operation.reference_body = [
            *self.dim_lines(data),
            f"_results = _source.ref_kernel({data})",
            f"return {', '.join('_' + each.place for each in operation.outputs) or None}",
        ]
        seeded = any("seed" in each.arguments for each in operation.workloads)
        for workload in operation.workloads:
            workload.arguments.pop("seed", None)
        # Some tasks add the seed to their values.
        seed = ", seed=seed % 100_000" if seeded else ""
        operation.generator_body = [f"data = _source.generate_input(**arguments{seed})"]
        return operation


def operation_of(task: Task, settings: dict[str, object]) -> Operation:
    refuse_unknown_settings(settings, [*{key: 0 for each in task.benchmarks for key in each}])
    workloads = [Workload(each | settings) for each in task.benchmarks]
    workloads += [Workload(each | settings, timed=False) for each in task.tests]
    with loaded(task.sources, ["generate_input", "ref_kernel"]) as module:
        operation = Importer(task, workloads, module).finish()
    if operation.seen.operations & NOT_UNIQUE:
        raise Refusal(
            "it returns eigenvectors or singular vectors, of which many are right, and the judge "
            "compares each element with one result"
        )
    return operation
