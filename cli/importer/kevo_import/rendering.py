"""The text of an imported problem's files."""

import json

from .signature import Signature, Table

BASELINE = '''"""The time to beat: the module, eager or under torch.compile."""

from reference import reference

baseline = reference
'''

REFERENCE = '''"""The truth: model.py's Model in evaluation mode. kevo calls it in float64."""

import torch
from model import Model, get_init_inputs

with torch.device("{device}"):  # every tensor that it reads is passed in below
    module = Model(*get_init_inputs()).eval()


def reference({parameters}):
    state = {{{state}}}
    return torch.func.functional_call(module, state, ({arguments},))
'''


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def toml_table(table: Table) -> str:
    return "".join(f"{key} = {toml_value(value)}\n" for key, value in table.items())


def problem_toml(heading: Table, signature: Signature) -> str:
    lists = {
        "inputs": signature.inputs,
        "outputs": signature.outputs,
        "scalars": signature.scalars,
        "cases": [{"scalars": signature.scalar_values}] if signature.scalars else [],
    }
    sections = [f"[[{key}]]\n{toml_table(table)}" for key in lists for table in lists[key]]
    return "\n".join([toml_table(heading), *sections, "[baseline]\ncompile = true\n"])


def reference_py(signature: Signature, device: str) -> str:
    def passed(text: str) -> str:
        return f"{text}.view(torch.bool)" if text in signature.booleans else text

    state = "".join(
        f'\n        "{path}": {passed(name)},' for name, path in signature.state.items()
    )
    arguments = [passed(text) for argument in signature.arguments for text in argument.values()]
    text = REFERENCE.format(
        device=device,
        parameters=", ".join(table["name"] for table in signature.inputs + signature.scalars),
        state=state and state + "\n    ",
        arguments=", ".join(arguments),
    )
    return text.replace("(,))", "())")
