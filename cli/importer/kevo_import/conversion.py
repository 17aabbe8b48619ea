"""From a module's file to a problem's files."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import Refusal, rendering
from .destination import Options
from .domains import find_ranges
from .instance import load, placed_on
from .signature import Signature, precision_of, signature_of
from .sizes import fit
from .source import Source
from .tables import find_tables
from .trace import trace


@dataclass
class Conversion:
    files: dict[str, bytes]
    siblings: list[str]  # those of the files that are copies of the module's neighbours
    binding: dict[str, Any]  # module.json
    summary: dict[str, Any]


def description_of(source: Source) -> str:
    with placed_on("meta"):
        arguments = ", ".join(map(repr, load(source)["get_init_inputs"]()))
    call = f"Model({arguments if len(arguments) < 200 and 'tensor' not in arguments else '...'})"
    return f"{call} of {Path(source.path).name}, in evaluation mode."


def sibling_modules(folder: Path) -> dict[str, str]:
    """The files beside the module's that it has imported."""
    found = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        stem = folder.joinpath(*name.split("."))
        if isinstance(file, str) and Path(file) in (stem.with_suffix(".py"), stem / "__init__.py"):
            found[str(Path(file).relative_to(folder))] = Path(file).read_text("utf-8-sig")
    if clashes := sorted(found.keys() & {"model.py", "reference.py", "baseline.py"}):
        raise Refusal(f"it imports {clashes[0]}, a name that the problem needs; rename that file")
    return found


def attach_tables(signature: Signature, tables: dict[str, bytes]) -> dict[str, bytes]:
    """Gives the inputs their files, and returns those by name."""
    files = {}
    for tensor in signature.inputs:
        if content := tables.get(signature.state.get(tensor["name"], "")):
            tensor["file"] = f"{tensor['name']}.npy"
            files[tensor["file"]] = content
    return files


def binding_of(signature: Signature, result: object) -> dict[str, Any]:
    kinds = [kind.__name__ for kind in (tuple, list) if isinstance(result, kind)]
    return {
        "arguments": signature.arguments,
        "state": signature.state,
        "outputs": [table["name"] for table in signature.outputs],
        "returns": kinds[0] if kinds else "tensor",
        "bool": signature.booleans,
    }


def convert_or_raise(original: Source, name: str, options: Options) -> Conversion:
    sizes = dict(options.values())
    if options.memory_gib:
        sizes |= fit(original.with_values(sizes), options.memory_gib, fixed=list(sizes))
    source = original.with_values(sizes)
    traced = trace(source)
    signature_of(traced, {})  # its refusals are plainer than a failed run's
    signature = signature_of(traced, find_ranges(source, traced))
    tables = attach_tables(signature, find_tables(source, traced))
    heading: dict[str, Any] = {
        "name": name,
        "description": description_of(source),
        "target": options.target,
        "precision": precision_of(traced, options.target),
    }
    if traced.seen.flops:
        heading["flops"] = traced.seen.flops
    siblings = sibling_modules(Path(source.path).parent)
    texts = siblings | {
        "problem.toml": rendering.problem_toml(heading, signature),
        "model.py": source.text,
        "reference.py": rendering.reference_py(signature, traced.instance.device),
        "baseline.py": rendering.BASELINE,
    }
    summary = {
        "precision": heading["precision"],
        "sizes": {key: repr(value) for key, value in sizes.items()},
        "memory_bytes": traced.judging_bytes(),
    }
    files = {file: text.encode() for file, text in texts.items()} | tables
    return Conversion(files, list(siblings), binding_of(signature, traced.result), summary)


def convert(source: Source, name: str, options: Options) -> Conversion:
    try:
        return convert_or_raise(source, name, options)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise Refusal(f"it fails with {source.describe(error)}") from error
