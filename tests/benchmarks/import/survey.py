"""Imports many files in one process, and checks each reference.py against its module."""

import sys
import types
from pathlib import Path
from typing import Any

from kevo.formats import importing as formats
from kevo.importer import Refusal, importing


def check_reference(file: str) -> None:
    """At small sizes and in float64, on parameters other than those that the module starts with."""
    import torch
    from kevo.importer.conversion import convert
    from kevo.importer.destination import Options
    from kevo.importer.instance import as_tensors, build, state_of
    from kevo.importer.sizes import miniature

    source = miniature(importing.read_source(file)).source()
    made = convert(source, "small", Options())
    instance = build(source, "cpu")
    instance.module.double()
    for tensor in instance.tensors().values():
        if tensor.is_floating_point():
            tensor.data = tensor.double() * (1 + torch.rand(tensor.shape) / 2) + 2.0**-10

    state = state_of(instance.module)
    given = {name: state[path] for name, path in made.binding["state"].items()}
    for argument, value in zip(made.binding["arguments"], instance.arguments, strict=True):
        if name := argument.get("input") or argument.get("scalar"):
            given[name] = value.to(torch.uint8) if name in made.binding["bool"] else value

    sys.modules["model"] = model = types.ModuleType("model")
    exec(made.files["model.py"], vars(model))
    reference: dict[str, Any] = {}
    exec(made.files["reference.py"], reference)
    with torch.no_grad():
        copies = {k: v.clone() if torch.is_tensor(v) else v for k, v in given.items()}
        results = as_tensors(reference["reference"](**copies))
    for result, expected in zip(results, as_tensors(instance.forward()), strict=True):
        if not torch.allclose(result, expected, rtol=1e-12, atol=0):
            raise Refusal("reference.py differs from the module's own forward")


def outcome(file: str, folder: Path) -> dict[str, Any]:
    try:
        if file.endswith((".json", ".yml")):
            return formats.run(file, {}, "", str(folder))
        imported = importing.run(file, {}, "", str(folder))
        check_reference(file)
        return imported
    except Refusal as refusal:
        return {"reason": str(refusal)}
    except Exception as error:
        return {"reason": f"its check fails with {error!r}"}


def run(files: list[str], folder: str) -> dict[str, Any]:
    importing.require_pytorch()
    import torch

    torch.set_num_threads(1)
    return {file: outcome(file, Path(folder, str(i))) for i, file in enumerate(files)}
