"""From a definition and its workloads to an operation."""

import ast
import contextlib
import math
import re
from pathlib import Path
from typing import Any

import torch

from ..importer import Refusal
from . import axes as formulas
from .definitions import Declared, Definition, Listed
from .dims import Dims, varies
from .dry_run import ANYWHERE, Drawn, DryRun
from .fields import refuse_unknown_settings
from .operation import Operand, Operation, Scalar, Shape, Workload, new_names
from .sources import brief, loaded

MAX_GENERATOR_OPERATIONS = 50_000
MAX_REFERENCE_OPERATIONS = 1_000
SCALAR_TYPES = {torch.float64: "f64", torch.int64: "i64"}
# SOL-ExecBench draws positive values for inputs with these names.
POSITIVE = re.compile(r"(.*_)?(rstd|std|var|variance)\d*")


def dtype_of(name: str, declared: Declared) -> torch.dtype:
    spelling = {"float4_e2m1": "float4_e2m1fn_x2"}.get(declared.dtype, declared.dtype)
    if not isinstance(dtype := getattr(torch, spelling, None), torch.dtype):
        raise Refusal(f"{name} has the dtype '{declared.dtype}', which PyTorch does not know")
    return dtype


def shape_at(declared: Declared, values: dict[str, int]) -> Shape:
    return tuple(values[axis] if axis in values else int(axis) for axis in declared.shape or [])


def random_range(name: str, dtype: torch.dtype) -> Drawn:
    """That of the harnesses' random inputs."""
    if dtype.is_floating_point:
        return (0.0625, 8.0) if POSITIVE.fullmatch(name) else ANYWHERE
    if dtype == torch.bool or dtype.itemsize == 1:
        return ANYWHERE
    return -1024, 1023


def axes_of(definition: Definition, listed: Listed, settings: dict[str, Any]) -> dict[str, int]:
    values = formulas.resolved(definition.constants | listed.axes | settings, definition.formulas)
    for constraint in definition.constraints:
        if formulas.value_of(constraint, formulas.LOGIC, values) is False:
            raise Refusal(f"{listed.where} breaks the constraint `{constraint}`")
    return values


class AxisSpelling:
    """Gives each axis as an expression, and declares the dims that this needs."""

    def __init__(self, definition: Definition, sizes: list[dict[str, int]], dims: Dims) -> None:
        self.sizes, self.dims = sizes, dims
        self.formulas = formulas.equations(definition.constraints) | definition.formulas
        self.spelled: dict[str, str] = {}

    def spell(self, axis: str, visible: set[str], above: tuple[str, ...] = ()) -> str | None:
        """A kernel can be told only the `visible` axes, which are the lengths of tensors."""
        if axis in self.spelled or axis not in self.sizes[0]:
            return self.spelled.get(axis, axis if axis.isdecimal() else None)
        column = tuple(values[axis] for values in self.sizes)
        tree = formulas.plain_formula(self.formulas.get(axis, ""))
        if varies(column) and tree is not None and axis not in above:
            parts = {n: self.spell(n, visible, (*above, axis)) for n in formulas.names_in(tree)}
            if all(parts.values()):
                for node in ast.walk(tree):
                    if isinstance(node, ast.Name):
                        part = str(parts[node.id])
                        node.id = part if part.isidentifier() else f"({part})"
                return self.spelled.setdefault(axis, ast.unparse(tree).replace("//", "/"))
        if axis not in self.spelled and (axis in visible or not varies(column)):
            self.spelled[axis] = self.dims.declare(axis, column)
        return self.spelled.get(axis)


def description_of(definition: Definition, names: dict[str, str]) -> str:
    declared = definition.inputs | definition.outputs
    notes = {key: each.description for key, each in declared.items()} | definition.axis_notes
    lines = [f"- {names.get(key, key)}: {note}" for key, note in notes.items() if note]
    lines += [f"- Always: {constraint}" for constraint in definition.constraints]
    return "\n".join([definition.description or definition.name, "", *lines])


class Importer:
    def __init__(self, definition: Definition, settings: dict[str, Any]) -> None:
        self.definition = definition
        self.names = new_names()
        self.operation = Operation(
            description="",
            sources={"definition.py": definition.reference},
            workloads=[],
            dims=Dims(self.names),
            record={"definition": definition.name},
        )
        self.listed: list[Listed] = []
        self.sizes: list[dict[str, int]] = []
        declared = definition.inputs | definition.outputs
        for listed in definition.workloads:
            values = axes_of(definition, listed, settings)
            if empty := [n for n, d in declared.items() if min((1, *shape_at(d, values))) < 1]:
                self.operation.left_out.append(f"{listed.where}, in which {empty[0]} is empty")
                continue
            self.listed.append(listed)
            self.sizes.append(values)
            self.operation.workloads.append(Workload(values | listed.scalars))
        if not self.listed:
            raise Refusal("every workload has an empty tensor, which kernels cannot take")
        self.custom = self.listed[0].custom
        if any(set(listed.custom) != set(self.custom) for listed in self.listed):
            raise Refusal("its workloads differ in which inputs are custom")
        self.largest = max(range(len(self.sizes)), key=self.elements_in)
        self.boxed: set[str] = set()  # scalars whose values a case cannot list
        self.by_key: dict[str, Operand | Scalar] = {}

    def elements_in(self, workload: int) -> int:
        declared = (self.definition.inputs | self.definition.outputs).values()
        return sum(math.prod(shape_at(each, self.sizes[workload])) for each in declared)

    def generate(self, module: Any, workload: int, guess: int = 1) -> tuple[DryRun, Any]:
        run = DryRun(MAX_GENERATOR_OPERATIONS, guess)
        arguments = dict(self.operation.workloads[workload].arguments)
        made = run.call(getattr(module, self.definition.generator), arguments, torch.device("cpu"))
        if missing := [key for key in self.custom if key not in made]:
            raise Refusal(f"{self.definition.generator} does not return {missing[0]}")
        return run, made

    def scalars_of(self, made: Any) -> dict[str, float]:
        keys = [key for key in self.custom if self.definition.inputs[key].shape is None]
        return {k: made[k].item() if torch.is_tensor(made[k]) else made[k] for k in keys}

    def learn_custom_inputs(self, module: Any) -> tuple[DryRun, dict[str, Any]]:
        """Completes the workloads' scalars. Returns the largest workload's inputs, if it can."""
        has_scalars = any(self.definition.inputs[key].shape is None for key in self.custom)
        try:
            run, made = self.generate(module, self.largest)
        except Refusal:
            raise
        except Exception as error:  # it may need values that a dry run does not have
            if has_scalars:
                raise Refusal(f"its custom scalars cannot be learnt: {brief(error)}") from error
            return DryRun(), {}
        if has_scalars:
            first, second = map(self.scalars_of, (made, self.generate(module, self.largest, 2)[1]))
            self.boxed = {k for k, v in first.items() if v != second[k] or not math.isfinite(v)}
            for i, listed in enumerate(self.listed if first.keys() - self.boxed else []):
                listed.scalars |= self.scalars_of(self.generate(module, i)[1])
        return run, made

    def scalar(self, key: str, place: str, dtype: torch.dtype) -> Scalar:
        for listed in self.listed:
            if key not in listed.scalars:
                raise Refusal(f"{listed.where} gives the scalar {key} no value")
        kind = SCALAR_TYPES.get(dtype, "f32" if dtype.is_floating_point else "i32")
        place = place if dtype.is_floating_point else f"int({place})"
        return Scalar(self.names.take(key), place, kind, [w.scalars[key] for w in self.listed])

    def tensor(self, key: str, place: str, declared: Declared) -> Operand:
        shapes = [shape_at(declared, values) for values in self.sizes]
        return Operand(self.names.take(key), place, dtype_of(key, declared), shapes)

    def add_input(self, key: str, declared: Declared, run: DryRun, made: dict[str, Any]) -> None:
        place = f"data[{len(self.by_key)}]"
        if key in self.boxed:
            boxed = self.by_key[key] = self.tensor(key, place, declared)
            boxed.is_boxed = True
            boxed.note_draws({None})
            return
        if declared.shape is None:
            self.by_key[key] = self.scalar(key, place, dtype_of(key, declared))
            return
        operand = self.by_key[key] = self.tensor(key, place, declared)
        operand.conversion = ".contiguous()"
        if key in self.custom:
            operand.note_draws({run.drawn(made[key]) if made else None})
            if made and tuple(made[key].shape) != operand.shapes[self.largest]:
                raise Refusal(
                    f"{self.definition.generator} gives {key} the shape {list(made[key].shape)}, "
                    f"and the definition says {list(operand.shapes[self.largest])}"
                )
        elif not any(key in listed.files for listed in self.listed):
            operand.drawn = random_range(key, operand.dtype)

    def add_data_files(self) -> None:
        copies: dict[str, str] = {}
        for listed, workload in zip(self.listed, self.operation.workloads, strict=True):
            for key, (path, tensor_key) in listed.files.items():
                if path not in copies:
                    copies[path] = f"data/{len(copies) + 1}.safetensors"
                    self.operation.data[copies[path]] = Path(path).read_bytes()
                workload.files[self.by_key[key].name] = f"{copies[path]}:{tensor_key}"

    def spell_axes(self) -> dict[str, str]:
        """Returns the problem's names for the definition's."""
        spelling = AxisSpelling(self.definition, self.sizes, self.operation.dims)
        visible: set[str] = set()
        for side in (self.definition.inputs, self.definition.outputs):
            visible |= {axis for declared in side.values() for axis in declared.shape or []}
            for key, declared in side.items():
                if isinstance(operand := self.by_key[key], Operand):
                    operand.axes = [str(spelling.spell(a, visible)) for a in declared.shape or []]
        return spelling.spelled | {key: each.name for key, each in self.by_key.items()}

    def try_reference(self, module: Any, made: dict[str, Any]) -> list[str]:
        """Returns the arguments for `run`. One that branches on values is followed only so far."""
        values, texts = [], []
        for key, declared in self.definition.inputs.items():
            each = self.by_key[key]
            if isinstance(each, Scalar):
                values.append(each.values[self.largest])
                texts.append(f"bool({each.name})" if declared.dtype == "bool" else each.name)
                continue
            blank = torch.empty(each.shapes[self.largest], dtype=each.dtype, device="meta")
            values.append(made.get(key, blank))
            texts.append(each.passed())
        seen = self.operation.seen = DryRun(MAX_REFERENCE_OPERATIONS)
        with contextlib.suppress(Exception):  # `kevo add` runs it for real, and reports a fault
            seen.call(module.run, *values)
            self.operation.ran_through = True
        # Only its outputs are compared, so a kernel need not change what it changes.
        changed = [torch.is_tensor(value) and seen.use_of(value).changed for value in values]
        return [text + ".clone()" * copies for text, copies in zip(texts, changed, strict=True)]

    def finish(self, module: Any) -> Operation:
        definition, operation = self.definition, self.operation
        run, made = self.learn_custom_inputs(module) if self.custom else (DryRun(), {})
        for key, declared in definition.inputs.items():
            self.add_input(key, declared, run, made)
        operation.arguments = list(self.by_key.values())
        for key, declared in definition.outputs.items():
            if key in self.by_key:
                raise Refusal(f"{key} is both an input and an output")
            place = (
                f"results[{len(operation.outputs)}]" if definition.outputs.keys() - {key} else ""
            )
            self.by_key[key] = output = self.tensor(key, place or "results", declared)
            operation.outputs.append(output)
        self.add_data_files()
        operation.description = description_of(definition, self.spell_axes())
        returned = [o.place + f".view({o.dtype})" * o.is_bytes() for o in operation.outputs]
        operation.record["returned"] = ", ".join(returned)
        by_name = ", ".join(f"{key!r}: _{i}" for i, key in enumerate(definition.outputs))
        operation.reference_body = [
            f"_results = _source.run({', '.join(self.try_reference(module, made))})",
            "match _results:",
            f"    case {{{by_name}}}:",
            f"        return {', '.join(f'_{i}' for i in range(len(returned)))}",
            "return _results",
        ]
        operation.generator_body = [
            f"made = getattr(_source, {definition.generator!r})(arguments, torch.device(_DEVICE))",
            f"data = [made.get(name) for name in {list(definition.inputs)!r}]",
        ]
        return operation


def operation_of(definition: Definition, settings: dict[str, object]) -> Operation:
    refuse_unknown_settings(settings, [*definition.variables, *definition.constants])
    if not all(type(value) is int for value in settings.values()):
        raise Refusal("--set takes an integer for an axis")
    importer = Importer(definition, settings)
    functions = ["run", definition.generator] if importer.custom else ["run"]
    with loaded(importer.operation.sources, functions) as module:
        return importer.finish(module)
