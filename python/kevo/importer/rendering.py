"""The text of an imported problem's files."""

import inspect
import json
from collections.abc import Mapping
from typing import Any

from . import snippets
from .instance import HELD, Key, is_held
from .nesting import is_nested, spelled
from .signature import Signature, Table
from .structure import Rule
from .trace import Trace

# Beyond this, drawing the example on the CPU would slow every verdict.
MAX_BYTES_DRAWN_ON_CPU = 16 << 20

FLATTENING: list[Any] = [snippets.holds_tensors, snippets.leaves_of]

BASELINE = '''"""The time to beat: the module, eager or under torch.compile."""

import functools

from reference import call, new_module

baseline = functools.partial(call, new_module())
'''

REFERENCE = '''"""The truth: model.py's Model in evaluation mode. kevo computes it in float64."""

{imports}import model
import torch
{snippets}

def new_module():
    with torch.device("{device}"):  # its parameters and buffers are passed in below
        module = model.Model(*model.get_init_inputs()).eval(){conversion}
{moves}    return module


def call(module, {parameters}):
    state = {{{state}}}
{body}

{shared}
def reference({parameters}):
    return call({instance}, {parameters})
'''

INPUTS = '''"""The module's own inputs, and the rules that generated inputs keep."""

from __future__ import annotations

import importlib.util
from operator import attrgetter

import torch
{snippets}

def example():
    spec = importlib.util.find_spec("model")
    model = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(model)  # anew, so that any generator at its top level starts again
    with {placement}:
        module = model.Model(*model.get_init_inputs()).eval()
        arguments = {arguments}
    return {{{values}}}
'''

DRAWING = """    _seed = torch.initial_seed()
    _own = example()
    torch.manual_seed(_seed + 1)  # the module's file may have set a seed of its own
"""


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def toml_table(table: Table) -> str:
    return "".join(f"{key} = {toml_value(value)}\n" for key, value in table.items())


def problem_toml(heading: Table, signature: Signature, compile: bool = True) -> str:
    cases = signature.cases
    if signature.scalar_values:
        cases = [case | {"scalars": signature.scalar_values} for case in cases or [{}]]
    lists = {
        "inputs": signature.inputs,
        "outputs": signature.outputs,
        "scalars": signature.scalars,
        "cases": cases,
    }
    sections = [f"[dims]\n{toml_table(signature.dims)}"] if signature.dims else []
    sections += [f"[[{key}]]\n{toml_table(table)}" for key in lists for table in lists[key]]
    baseline = f"[baseline]\n{toml_table({'compile': compile})}"
    return "\n".join([toml_table(heading), *sections, baseline])


def dict_entries(entries: dict[str, str]) -> str:
    lines = [f"\n        {toml_value(key)}: {value}," for key, value in entries.items()]
    return "".join(lines) + ("\n    " if lines else "")


def sources_of(definitions: list[Any]) -> str:
    return "".join(f"\n\n{inspect.getsource(one)}" for one in dict.fromkeys(definitions))


def place_of(key: Key) -> str:
    if isinstance(key, int):
        return f"arguments[{key}]"
    return key.removeprefix(HELD) if is_held(key) else f"attrgetter({toml_value(key)})(module)"


def passed(signature: Signature, text: str) -> str:
    """Only a mask that is written is viewed, which the Inductor of PyTorch 2.11 cannot compile."""
    if text not in signature.booleans:
        return text
    is_written = any(table["name"] == text and table.get("inout") for table in signature.inputs)
    return f"{text}.view(torch.bool)" if is_written else f"{text}.bool()"


def call_body(signature: Signature, traced: Trace, values: dict[Key, str]) -> str:
    names = signature.names
    arguments = [
        values.get(position) or passed(signature, next(iter(argument.values())))
        for position, argument in enumerate(signature.arguments)
    ]
    given = traced.instance.given
    listed = f"(), {spelled(given, arguments)}" if isinstance(given, Mapping) else ""
    listed = listed or spelled(tuple(given), arguments)
    lines = [f"_result = torch.func.functional_call(module, state, {listed})"]
    for key in [key for key in names if key in traced.rebound and isinstance(key, str)]:
        new = place_of(key) if is_held(key) else f"state[{toml_value(key)}]"
        lines.append(f"{names[key]}.copy_({new})  # forward has assigned it anew")
    if held := [f"holding({place_of(key)}, {values[key]})" for key in names if is_held(key)]:
        lines = [f"with {', '.join(held)}:", *(f"    {line}" for line in lines)]
    lines.append("return leaves_of(_result)" if is_nested(traced.result) else "return _result")
    return "\n".join(f"    {line}" for line in lines)


def reference_py(signature: Signature, traced: Trace, target: str) -> str:
    values = {key: passed(signature, name) for key, name in signature.names.items()}
    for key in traced.rebound:  # its new value is copied over the old, which may still be in use
        values[key] += ".clone()" if traced.aliased else ".detach()"
    holds = any(map(is_held, values))
    moves = [
        f"        {place}.data = {place}.cuda()\n" for place in map(place_of, traced.constants)
    ]
    is_real = holds or traced.constants or traced.reads_unknown
    dtype = traced.instance.source.dtype
    needed = [snippets.holding] * holds + FLATTENING * is_nested(traced.result)
    return REFERENCE.format(
        conversion=f".to(torch.{dtype})" if dtype else "",
        imports="from __future__ import annotations\n\n" * bool(needed)
        + "import contextlib\n\n" * holds,
        snippets=sources_of(needed),
        device="cpu" if is_real else traced.instance.device,
        moves="".join(["    if torch.cuda.is_available():\n", *moves])
        if moves and target == "cuda"
        else "",
        parameters=", ".join(table["name"] for table in signature.inputs + signature.scalars),
        state=dict_entries({path: values[path] for path in signature.state.values()}),
        body=call_body(signature, traced, values),
        # What forward remembers was computed from another call's inputs.
        shared="" if traced.remembered else "\n_module = new_module()\n\n",
        instance="new_module()" if traced.remembered else "_module",
    )


def inputs_function(names: dict[Key, str], rules: dict[Key, Rule]) -> str:
    def value_of(name: str, rule: Rule) -> str:
        start = f"_own[{toml_value(name)}]" if rule.from_example else name
        changed = f"{rule.change.__name__}({start})" if rule.change else start
        return f"{start} if timed else {changed}" if rule.from_example and rule.change else changed

    values = {names[key]: value_of(names[key], rule) for key, rule in rules.items()}
    drawing = DRAWING if any(rule.from_example for rule in rules.values()) else ""
    return (
        f"\n\ndef inputs({', '.join(values)}, timed):\n"
        f"{drawing}    return {{{dict_entries(values)}}}\n"
    )


def inputs_py(signature: Signature, traced: Trace, rules: dict[Key, Rule], target: str) -> str:
    rules = {key: rule for key, rule in rules.items() if rule.from_example or rule.change}
    needed: list[Any] = [rule.change for rule in rules.values() if rule.change]
    placement = traced.instance.placement
    placed = 'torch.device("cpu")'
    if target == "cpu" and placement.was_needed:
        needed.append(snippets.OnDevice)
        placed = 'OnDevice("cpu")'
    elif target == "cuda" and traced.input_bytes() > MAX_BYTES_DRAWN_ON_CPU:
        is_portable = traced.instance.device == "meta" and not placement.uses_generator
        placed = 'torch.device("cuda")' if is_portable else placed
    values = {name: place_of(key) for key, name in signature.names.items()}
    opens = is_nested(traced.instance.given)
    text = INPUTS.format(
        snippets=sources_of(needed + FLATTENING * opens),
        placement=placed,
        arguments="leaves_of(model.get_inputs())" if opens else "model.get_inputs()",
        values=dict_entries(values),
    )
    return text + (inputs_function(signature.names, rules) if rules else "")
