"""Reads a definition and its workloads. SOL-ExecBench's schema extends FlashInfer Trace's."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..importer import Refusal
from ..importer.destination import digest_of_file
from .fields import member, read_text

MAX_DATA_BYTES = 2 << 30
LFS_POINTER = b"version https://git-lfs"


@dataclass
class Declared:
    """A tensor, or with no shape a scalar."""

    shape: list[str] | None
    dtype: str
    description: str


@dataclass
class Listed:
    """One line of the workloads."""

    where: str
    axes: dict[str, int]
    scalars: dict[str, float] = field(default_factory=dict)
    files: dict[str, tuple[str, str]] = field(default_factory=dict)  # the path, and the key
    custom: list[str] = field(default_factory=list)  # what the definition's own function makes


@dataclass
class Definition:
    name: str
    description: str
    reference: str
    generator: str  # the name of a function of the reference, or empty
    constraints: list[str]
    inputs: dict[str, Declared]
    outputs: dict[str, Declared]
    constants: dict[str, int] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    formulas: dict[str, str] = field(default_factory=dict)
    axis_notes: dict[str, str] = field(default_factory=dict)
    workloads: list[Listed] = field(default_factory=list)
    digests: list[str | None] = field(default_factory=list)  # of the data files


def parse_json(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{where} is not JSON: {error}") from None


def declarations(table: dict[str, Any], key: str, axes: dict[str, Any]) -> dict[str, Declared]:
    found = {}
    for name, each in member(table, key, dict, "the definition").items():
        dtype = member(each, "dtype", str, name)
        shape = None
        if each.get("shape") is not None:
            shape = list(map(str, member(each, "shape", list, name)))
        for axis in shape or []:
            if axis not in axes and not axis.isdecimal():
                raise Refusal(f"the shape of {name} has '{axis}', which is not among the axes")
        found[name] = Declared(shape, dtype, member(each, "description", str, name, ""))
    return found


def add_axis(definition: Definition, name: str, axis: Any) -> None:
    where = f"the axis {name}"
    match member(axis, "type", str, where):
        case "const":
            definition.constants[name] = member(axis, "value", int, where)
        case "var":
            definition.variables.append(name)
        case "expr":
            definition.formulas[name] = member(axis, "expression", str, where)
        case other:
            raise Refusal(f"{where} has the type '{other}'; use const, var or expr")
    definition.axis_notes[name] = member(axis, "description", str, where, "")


def workloads_file(definition: Path) -> Path:
    places = [definition.with_suffix(".jsonl")]
    if definition.name == "definition.json":
        places.insert(0, definition.with_name("workload.jsonl"))
    for folder in definition.parents:
        if folder.name == "definitions":
            inside = definition.relative_to(folder).with_suffix(".jsonl")
            places.insert(0, folder.with_name("workloads") / inside)
    if found := [place for place in places if place.is_file()]:
        return found[0]
    raise Refusal(f"it has no workloads; they belong in {places[0]}")


def data_file(named: str, workloads: Path) -> Path:
    """A path starts at the root of its data set, and SOL-ExecBench's start further up still."""
    parts = Path(named).parts
    roots = [*workloads.parents, *(up / "flashinfer-trace" for up in workloads.parents)]
    tails = [Path(*parts[start:]) for start in range(len(parts))]
    found = next((p for tail in tails for root in roots if (p := root / tail).is_file()), None)
    if found is None:
        raise Refusal(f"its data file {named} is in no folder above {workloads}; download it")
    with found.open("rb") as opened:
        if opened.read(len(LFS_POINTER)) == LFS_POINTER:
            raise Refusal(f"{found} only points to its data; run `git lfs pull`")
    return found


def read_workload(line: Any, where: str, definition: Definition, file: Path) -> Listed:
    table = member(line, "workload", dict, where, line)  # FlashInfer wraps each in a trace
    axes = member(table, "axes", dict, where)
    # Public workloads have axes and inputs that their definitions lack. A generator gets the axes.
    names = [*definition.variables, *(name for name in axes if name not in definition.axis_notes)]
    listed = Listed(where, {name: member(axes, name, int, where) for name in names})
    for name, source in member(table, "inputs", dict, where).items():
        if name not in definition.inputs:
            continue
        about = f"{name} in {where}"
        is_scalar = definition.inputs[name].shape is None
        match member(source, "type", str, about):
            case "random":
                pass
            case "scalar" if is_scalar and isinstance(source.get("value"), int | float):
                listed.scalars[name] = source["value"]
            case "safetensors" if not is_scalar:
                path = data_file(member(source, "path", str, about), file)
                listed.files[name] = str(path), member(source, "tensor_key", str, about)
            case "custom" if definition.generator:
                listed.custom.append(name)
            case _:
                usual = "scalar, with a number as its value" if is_scalar else "random, safetensors"
                raise Refusal(f"{about} must be {usual}, or custom with a custom_inputs_entrypoint")
    return listed


def read_workloads(definition: Definition, file: Path) -> None:
    for number, line in enumerate(read_text(file).split("\n"), 1):
        where = f"line {number} of {file.name}"
        if line.strip():
            listed = read_workload(parse_json(line, where), where, definition, file)
            definition.workloads.append(listed)
    if not definition.workloads:
        raise Refusal(f"{file} lists no workload")
    paths = sorted({Path(p) for each in definition.workloads for p, _ in each.files.values()})
    if sum(path.stat().st_size for path in paths) > MAX_DATA_BYTES:
        raise Refusal(f"its data is over the limit of {MAX_DATA_BYTES >> 30} GiB; remove workloads")
    definition.digests = list(map(digest_of_file, paths))


def read_definition(path: Path) -> Definition:
    table, where = parse_json(read_text(path), "it"), "a definition"
    axes = member(table, "axes", dict, where)
    if table.get("op_type") == "sampling":
        raise Refusal("it draws random samples, so it has no one right result")
    definition = Definition(
        name=member(table, "name", str, where),
        description=member(table, "description", str, where, ""),
        reference=member(table, "reference", str, where),
        generator=member(table, "custom_inputs_entrypoint", str, where, ""),
        constraints=list(map(str, member(table, "constraints", list, where, []))),
        inputs=declarations(table, "inputs", axes),
        outputs=declarations(table, "outputs", axes),
    )
    for name, axis in axes.items():
        add_axis(definition, name, axis)
    read_workloads(definition, workloads_file(path))
    return definition
