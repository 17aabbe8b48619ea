"""A problem's Python baselines: finding them, naming them, and what they do off the clock."""

import importlib
import traceback
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import torch

from . import Message, Mistake
from .calls import Call, Function, as_rehearsal
from .versions import installed_versions, library_versions

# One for each of 32 cases, in each of the modes that share a function.
MOST_COMPILATIONS = 128
# The judge makes its own CUDA graphs.
COMPILE_OPTIONS: dict[str, Message] = {
    "compile": {},
    "max-autotune": {"mode": "max-autotune-no-cudagraphs"},
}


def function_in(file: str, name: str) -> Function:
    module = importlib.import_module(file.removesuffix(".py").replace("/", "."))
    function: Function | None = getattr(module, name, None)
    if not callable(function):
        raise Mistake(f"it needs a function `{name}`, which takes the inputs and scalars by name")
    return function


def missing_package(file: str, folder: Path) -> str | None:
    """One that the problem's own code imports. A package that lacks a part, or lacks a package
    that it needs, is installed and broken."""
    try:
        importlib.import_module(file.removesuffix(".py").replace("/", "."))
    except ModuleNotFoundError as error:
        frames = traceback.extract_tb(error.__traceback__)
        importer = [frame.filename for frame in frames if "importlib" not in frame.filename][-1]
        if not error.name or "." in error.name or not Path(importer).is_relative_to(folder):
            raise
        return error.name
    return None


def describe_baseline(request: Message, folder: Path) -> Message:
    """Only a listed baseline comes with a name, and only such a one may be missing."""
    settings, name = request["function"], request["name"]
    if name and (package := missing_package(settings["file"], folder)):
        return {"missing": f"the Python package {package} is not installed"}
    function_in(settings["file"], settings["function"])
    pytorch = f"PyTorch {torch.__version__.split('+')[0]}"
    if name:
        libraries = library_versions([folder / settings["file"]], folder)
        name = f"{name} ({', '.join(libraries) or pytorch})"
    else:
        own = getattr(importlib.import_module("baseline"), "NAME", None)
        name = {
            "eager": own or f"{pytorch} eager",
            "compile": f"{own or pytorch} with torch.compile",
            "max-autotune": f"{own or pytorch} with max-autotune",
        }[settings["mode"]]
    return {"name": name, "version": installed_versions(folder, request["others"])}


class Baseline:
    """Calling it does the work that is timed, once `get_ready` has seen that call."""

    def __init__(self, file: str, function: str, mode: str) -> None:
        self.function = function_in(file, function)
        self.mode = mode
        self.compiled = self.function
        if mode in COMPILE_OPTIONS:
            config = importlib.import_module("torch._dynamo.config")
            config.cache_size_limit = MOST_COMPILATIONS  # type: ignore[attr-defined]
            # For each case's own shapes, which is torch.compile at its fastest.
            self.compiled = torch.compile(self.function, dynamic=False, **COMPILE_OPTIONS[mode])
        self.timed_signatures: set[Hashable] = set()
        # The signatures whose compiling, tuning and allocating are done.
        self.rehearsed: set[Hashable] = set()
        # What the set-up returned for each call, by its staging.
        self.prepared: dict[int, Function] = {}

    def __call__(self, call: Call) -> Any:
        if self.mode == "setup":
            return self.prepared[call.staging]()
        # Odd sizes are only verified, and are not worth a compilation each.
        is_timed = call.signature in self.timed_signatures
        return (self.compiled if is_timed else self.function)(**call.arguments)

    def get_ready(self, calls: Sequence[Call], timed: bool) -> None:
        if self.mode == "setup" and not all(
            call.is_shared() and call.staging in self.prepared for call in calls
        ):
            self.prepared.clear()
            for call in calls:
                self.set_up(call)
        first = calls[0]
        if timed and first.signature not in self.rehearsed:
            self.timed_signatures.add(first.signature)
            with as_rehearsal([first]):
                self(first)
                self(first)
            self.rehearsed.add(first.signature)

    def set_up(self, call: Call) -> None:
        with as_rehearsal([call]):
            prepared = self.function(**call.arguments)
            if not callable(prepared):
                raise Mistake('with mode = "setup", it must return the function that is timed')
            prepared()
        self.prepared[call.staging] = prepared

    def release(self) -> None:
        self.rehearsed.clear()
        self.prepared.clear()
