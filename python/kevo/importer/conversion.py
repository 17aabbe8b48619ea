"""From a module's file to a problem's files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import Refusal, rendering
from .data_files import as_npy
from .destination import Options
from .dynamic import add_dims
from .examination import examine
from .instance import load, placed_on
from .listing import list_operations
from .nesting import as_list, is_nested, items_of, paths_of, spelled
from .signature import Signature, precision_of, signature_of
from .sizes import chosen_sizes
from .source import Source
from .trace import Trace, trace


@dataclass
class Conversion:
    files: dict[str, bytes]
    siblings: list[str]  # those of the files that are copies of the module's neighbours
    binding: dict[str, Any]  # module.json
    summary: dict[str, Any]


def description_of(source: Source) -> str:
    model = load(source)
    with placed_on("cpu"):
        arguments = ", ".join(map(repr, model.get_init_inputs()))
    call = f"Model({arguments if len(arguments) < 200 and 'tensor' not in arguments else '...'})"
    converted = f" and converted to {source.dtype}" if source.dtype else ""
    return f"{call} of {Path(source.path).name}, in evaluation mode{converted}."


def sibling_texts(source: Source) -> dict[str, str]:
    found = {
        str(file.relative_to(Path(source.path).parent)): file.read_text("utf-8-sig")
        for file in source.siblings().values()
    }
    if clashes := sorted(found.keys() & {"model.py", "reference.py", "baseline.py", "inputs.py"}):
        raise Refusal(f"it imports {clashes[0]}, a name that the problem needs; rename that file")
    return found


def nesting_of(given: Any, result: Any) -> dict[str, Any]:
    """For ModelNew: forward's parameters, each argument's place in them, and the result's text."""
    found: dict[str, Any] = {}
    if is_nested(given):
        names = {
            key: key if isinstance(key, str) else f"_argument{key}" for key, _ in items_of(given)
        }
        found["parameters"] = ["*"] * isinstance(given, Mapping) + list(names.values())
        found["places"] = [
            names[key] + "".join(f"[{each!r}]" for each in rest) for key, *rest in paths_of(given)
        ]
    if is_nested(result):  # repr never gives this character
        found["around_outputs"] = spelled(result, ["\0"] * len(as_list(result))).split("\0")
    return found


def binding_of(signature: Signature, traced: Trace) -> dict[str, Any]:
    result = traced.result
    kinds = [kind.__name__ for kind in (tuple, list) if isinstance(result, kind)]
    names = (table["name"] for table in signature.outputs)
    return {
        "arguments": signature.arguments,
        "state": signature.state,
        "held": signature.held,
        "outputs": [None if item is None else next(names) for item in as_list(result)],
        "returns": kinds[0] if kinds else "tensor",
        "bool": signature.booleans,
    } | nesting_of(traced.instance.given, result)


def convert_or_raise(original: Source, name: str, options: Options) -> Conversion:
    original = replace(original, dtype=options.dtype)
    sizes = chosen_sizes(original, options)
    source = original.with_values(sizes)
    traced = trace(source)
    signature_of(traced, {})  # its refusals are plainer than a failed run's
    rules, tables = examine(source, traced)
    signature = signature_of(traced, rules)
    data = {f"{signature.names[key]}.npy": as_npy(table) for key, table in tables.items()}
    for tensor in signature.inputs:
        if f"{tensor['name']}.npy" in data:
            tensor["file"] = f"{tensor['name']}.npy"
    heading: dict[str, Any] = {
        "name": name,
        "description": description_of(source),
        "target": options.target,
        "precision": precision_of(traced, options.target),
    }
    if traced.seen.flops:
        heading["flops"] = traced.seen.flops
    if options.dynamic:
        add_dims(source, traced, signature, heading, options.dynamic, options.cases)
    elif options.cases:
        raise Refusal("--case needs --dynamic")
    siblings = sibling_texts(source)
    texts = siblings | {
        "problem.toml": rendering.problem_toml(heading, signature),
        "model.py": source.text,
        "reference.py": rendering.reference_py(signature, traced, options.target),
        "inputs.py": rendering.inputs_py(signature, traced, rules, options.target),
        "trace.txt": list_operations(source, traced, signature.names),
        "baseline.py": rendering.BASELINE,
    }
    summary = {
        "precision": heading["precision"],
        "sizes": {key: repr(value) for key, value in sizes.items()},
        "memory_bytes": traced.judging_bytes(),
    }
    files = {file: text.encode() for file, text in texts.items()} | data
    return Conversion(files, list(siblings), binding_of(signature, traced), summary)


def convert(source: Source, name: str, options: Options) -> Conversion:
    try:
        return convert_or_raise(source, name, options)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise Refusal(f"it fails with {source.describe(error)}") from error
