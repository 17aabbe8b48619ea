"""The files of an operation's problem folder."""

import math
import re
from typing import Any

import torch

from ..importer import Refusal
from ..importer.conversion import Conversion
from ..importer.destination import Options
from ..importer.expressions import as_written
from ..importer.rendering import problem_toml
from ..importer.signature import MAX_AXES, MAX_TENSORS, TYPES, Signature, Table, least_precision
from ..importer.trace import estimated_bytes
from .dry_run import ANYWHERE
from .operation import Operand, Operation, type_name
from .sources import on_cpu

MAX_TIMED = 32
MAX_UNTIMED = 256
MAX_DYNAMIC_DIMS = 8
MAX_COMPILED_OPERATIONS = 300

HEADING = '''"""{purpose}"""

import {module} as _source
import torch

_DEVICE = "{target}"
'''

BASELINE = '''"""The time to beat: the benchmark's own reference."""

from reference import reference

baseline = reference
'''

OWN_INPUTS = """

def _own(case, seed, timed):
    choices = _ARGUMENTS[case]
    arguments = _SHARED | choices[0 if timed else seed % len(choices)]
{body}
    return {{{values}
    }}


def example({case}seed):
    return _own(({case}), seed, False)
"""

STRUCTURED = """

def inputs({names}, {case}seed, timed):
    _values = _own(({case}), seed, timed)
    _structured = {structured!r}  # only the benchmark's own code makes valid values for these
    return {{_name: _values[_name] for _name in {chosen}}}
"""


def indented(lines: list[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


def operand_table(operand: Operand, is_input: bool) -> Table:
    if len(operand.axes) > MAX_AXES:
        raise Refusal(f"{operand.name} has {len(operand.axes)} axes; the limit is {MAX_AXES}")
    if operand.is_packed() and not is_input:
        raise Refusal(f"{operand.name} is {type_name(operand.dtype)}, which no output can be")
    kind = TYPES.get(operand.dtype, "u8")
    table: Table = {
        "name": operand.name,
        "type": kind,
        "shape": list(map(as_written, operand.axes)),
    }
    if operand.strides:
        table["strides"] = list(map(as_written, operand.strides))
    if is_input and operand.dtype == torch.bool:
        table["range"] = [0, 1]
    elif is_input and operand.drawn not in (None, ANYWHERE):
        table["range"] = operand.drawn
    return table | ({"inout": True} if operand.inout else {})


def case_tables(operation: Operation) -> list[Table]:
    """Workloads that are alike share a case. Past the limit, an even choice of them is timed."""
    cases: dict[str, Table] = {}
    for i, workload in enumerate(operation.workloads):
        parts: Table = {
            "dims": {name: column[i] for name, column in operation.dims.dynamic().items()},
            "scalars": {scalar.name: scalar.values[i] for scalar in operation.scalars()},
            "files": workload.files,
        }
        case = cases.setdefault(repr(parts), {key: part for key, part in parts.items() if part})
        case["weight"] = case.get("weight", 0) + workload.timed
    wanted = [case for case in cases.values() if case["weight"]]
    if len(wanted) > MAX_TIMED:
        wanted.sort(key=lambda case: math.prod(case.get("dims", {}).values()))
        wanted = [wanted[i * (len(wanted) - 1) // (MAX_TIMED - 1)] for i in range(MAX_TIMED)]
    rest = [case for case in cases.values() if case not in wanted]
    if len(rest) > MAX_UNTIMED:
        raise Refusal(f"it has {len(cases)} workloads; the limit is {MAX_TIMED + MAX_UNTIMED}")
    return wanted + [{k: v for k, v in c.items() if k != "weight"} | {"timed": False} for c in rest]


def precision_of(operation: Operation, target: str) -> str:
    """That of its tensors. Narrower ones are exact in bf16, and are no licence to round to fp8."""
    floating = [each for each in operation.inputs() + operation.outputs if each.axes]
    types = {each.dtype for each in floating if each.dtype.is_floating_point}
    if torch.float16 not in types and any(dtype.itemsize == 1 for dtype in types):
        return "bf16"
    return least_precision(types, target, operation.seen.uses_tf32, multiplies=False)


def description_of(operation: Operation) -> str:
    notes = [
        f"\n- {each.name} holds the bytes of {type_name(each.dtype)}."
        for each in operation.inputs()
        if each.is_packed()
    ]
    text = operation.description.strip() + "".join(notes)
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def is_compilable(operation: Operation) -> bool:
    """torch.compile would unroll a long loop, or break its graph at each value that is read."""
    seen = operation.seen
    is_short = operation.ran_through and seen.count <= MAX_COMPILED_OPERATIONS
    reads_values = seen.operations & {"_local_scalar_dense", "nonzero", "bincount"}
    return is_short and not reads_values and not any(map(Operand.is_packed, operation.inputs()))


def signature_of(operation: Operation) -> Signature:
    return Signature(
        inputs=[operand_table(each, True) for each in operation.inputs()],
        outputs=[operand_table(each, False) for each in operation.outputs],
        scalars=[
            {"name": each.name, "type": each.type, "range": [min(each.values), max(each.values)]}
            for each in operation.scalars()
        ],
        dims=operation.dims.table(),
        cases=case_tables(operation),
    )


def inputs_py(operation: Operation) -> str:
    """A case finds its arguments by its dynamic dims and its integer scalars."""
    keys: dict[str, Any] = dict(operation.dims.dynamic())
    keys |= {each.name: each.values for each in operation.scalars() if each.type[0] == "i"}
    every = [workload.arguments for workload in operation.workloads]
    shared = {k: v for k, v in every[0].items() if all(k in o and o[k] == v for o in every)}
    table: dict[tuple[int, ...], list[Any]] = {}
    for i, arguments in enumerate(every):
        choices = table.setdefault(tuple(column[i] for column in keys.values()), [])
        own = {key: value for key, value in arguments.items() if key not in shared}
        choices += [own] if own not in choices else []
    made = [each for each in operation.inputs() if each.generated]
    case = "".join(f"{name}, " for name in keys)
    text = OWN_INPUTS.format(
        body=indented(operation.generator_body),
        values="".join(f"\n        {each.name!r}: {each.taken()}," for each in made),
        case=case,
    )
    if structured := [each for each in made if each.drawn is None]:
        # Floats that were computed from other inputs fit only the scales that those had.
        is_tied = any(each.dtype.is_floating_point for each in structured)
        text += STRUCTURED.format(
            names=", ".join(each.name for each in (made if is_tied else structured)),
            case=case,
            structured=[each.name for each in structured],
            chosen="(_values if timed else _structured)" if is_tied else "_structured",
        )
    rows = "".join(f"    {key!r}: {choices!r},\n" for key, choices in table.items())
    return f"{text}\n\n_SHARED = {shared!r}\n_ARGUMENTS = {{\n{rows}}}\n"


def python_files(operation: Operation, target: str) -> dict[str, str]:
    def heading(purpose: str) -> str:
        module = next(iter(operation.sources)).removesuffix(".py")
        return HEADING.format(purpose=purpose, module=module, target=target)

    parameters = ", ".join(each.name for each in operation.arguments)
    files = {
        name: on_cpu(text) if target == "cpu" else text for name, text in operation.sources.items()
    }
    files["baseline.py"] = BASELINE
    files["reference.py"] = (
        heading("The truth: the benchmark's own reference.")
        + f"\n\ndef reference({parameters}):\n{indented(operation.reference_body)}\n"
    )
    if any(each.generated for each in operation.inputs()):
        files["inputs.py"] = heading("The benchmark's own inputs.") + inputs_py(operation)
    return files


def refuse_unfit(operation: Operation) -> None:
    if operation.seen.draws_randomly:
        raise Refusal("its reference draws random numbers, so it has no one right result")
    if all(each.is_boxed for each in operation.inputs()):
        raise Refusal("it reads no tensor, so a kernel could store its result and compute nothing")
    for count, limit, kind in (
        (len(operation.inputs()), MAX_TENSORS, "input tensors"),
        (len(operation.outputs), MAX_TENSORS, "outputs"),
        (len(operation.dims.dynamic()), MAX_DYNAMIC_DIMS, "sizes that vary"),
    ):
        if count > limit:
            raise Refusal(f"it has {count} {kind}, and the limit is {limit}")


def judging_bytes(operation: Operation) -> int:
    def elements(operands: list[Operand]) -> int:
        by_workload = zip(*(each.shapes for each in operands), strict=True)
        return max((sum(map(math.prod, shapes)) for shapes in by_workload), default=0)

    inputs, outputs = elements(operation.inputs()), elements(operation.outputs)
    return estimated_bytes(inputs, outputs, operation.seen.peak_elements)


def conversion_of(operation: Operation, name: str, options: Options) -> Conversion:
    refuse_unfit(operation)
    heading: Table = {
        "name": name,
        "description": description_of(operation),
        "target": options.target,
        "precision": precision_of(operation, options.target),
        "only_cases": True,
    }
    if any(
        re.search(r"(torch\._|F\.|functional\.)scaled_mm", t) for t in operation.sources.values()
    ):
        heading["truth"] = "declared"  # PyTorch has no such product in float64
    signature = signature_of(operation)
    cases = signature.cases
    texts = python_files(operation, options.target)
    texts["problem.toml"] = problem_toml(heading, signature, is_compilable(operation))
    record = operation.record | {
        "arguments": [each.name for each in operation.arguments],
        "outputs": [each.name for each in operation.outputs],
        "operands": {each.name: each.exported(options.target) for each in operation.inputs()}
        | {each.name: each.place for each in operation.scalars()},
        "boxed": [each.name for each in operation.inputs() if each.is_boxed],
    }
    untimed = sum("timed" in case for case in cases)
    summary = {
        "precision": heading["precision"],
        "sizes": {key: repr(value) for key, value in options.values().items()},
        "memory_bytes": judging_bytes(operation),
        "cases": {
            "timed": len(cases) - untimed,
            "untimed": untimed,
            "left_out": operation.left_out,
        },
    }
    files = {file: text.encode(errors="replace") for file, text in texts.items()}
    return Conversion(files | operation.data, [], record, summary)
