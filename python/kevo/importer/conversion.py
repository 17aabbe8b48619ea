"""From a module's file to a problem's files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import Refusal, rendering
from .destination import Options
from .examination import examine
from .instance import as_list, load, placed_on
from .listing import list_operations
from .signature import Signature, precision_of, signature_of
from .sizes import fit
from .source import Source
from .tables import as_npy
from .trace import trace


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


def binding_of(signature: Signature, result: object) -> dict[str, Any]:
    kinds = [kind.__name__ for kind in (tuple, list) if isinstance(result, kind)]
    names = (table["name"] for table in signature.outputs)
    return {
        "arguments": signature.arguments,
        "state": signature.state,
        "held": signature.held,
        "outputs": [None if item is None else next(names) for item in as_list(result)],
        "returns": kinds[0] if kinds else "tensor",
        "bool": signature.booleans,
    }


def convert_or_raise(original: Source, name: str, options: Options) -> Conversion:
    original = replace(original, dtype=options.dtype)
    sizes = dict(options.values())
    if options.memory_gib:
        sizes |= fit(original.with_values(sizes), options.memory_gib, fixed=list(sizes))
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
    return Conversion(files, list(siblings), binding_of(signature, traced.result), summary)


def convert(source: Source, name: str, options: Options) -> Conversion:
    try:
        return convert_or_raise(source, name, options)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise Refusal(f"it fails with {source.describe(error)}") from error
