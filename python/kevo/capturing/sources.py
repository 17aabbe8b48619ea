"""Loads what `kevo capture` names: a Python file, or a model of Hugging Face's."""

import sys
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map

from ..importer import Refusal
from ..importer.destination import Options
from ..importer.importing import read_source
from ..importer.instance import build_module, converted
from ..importer.source import Source
from .calls import Subject, as_call
from .hub import load_pretrained


def source_of(origin: dict[str, Any]) -> Source:
    source = read_source(origin["model"])
    values = Options(settings=origin.get("settings", "")).values()
    return Source(source.path, source.with_values(values).text, origin.get("dtype", ""))


def load_file(source: Source, device: str, seed: int) -> Subject:
    sys.path.insert(0, str(Path(source.path).parent))
    try:
        instance = build_module(source, device, seed)
        file = instance.model
        with torch.device(device), instance.placement:
            given = file.get_calls() if hasattr(file, "get_calls") else [file.get_inputs()]
    except Refusal:
        raise
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise Refusal(f"it fails with {source.describe(error)}") from error
    if not isinstance(given, list | tuple) or not given:
        raise Refusal("get_calls() must return a list of calls, each like get_inputs()")
    given = tree_map(lambda value: converted(value, source.dtype), list(given))
    calls = [as_call(tuple(call) if isinstance(call, list) else call) for call in given]
    method = vars(file).get("method")
    return Subject(instance.module, calls, method if isinstance(method, str) else "forward")


def load(origin: dict[str, Any], seed: int = 0) -> Subject:
    """Another seed gives other inputs. The model is on the GPU if there is one to be used."""
    device = "cuda" if torch.cuda.is_available() and origin.get("target") != "cpu" else "cpu"
    if origin["model"].lower().endswith(".py"):
        return load_file(source_of(origin), device, seed)
    return load_pretrained(origin, device, seed)
