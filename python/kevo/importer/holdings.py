"""What a module and its file hold besides parameters and buffers.

A place is a Python expression over `module`, the instance, and `model`, the module's file.
"""

import types
from collections.abc import Iterator
from typing import Any

import torch

from .source import Source

MAX_DEPTH = 12
MODULE_INTERNALS = frozenset(vars(torch.nn.Module()))
Places = Iterator[tuple[str, Any]]


def attributes(place: str, values: Any) -> Places:
    for name, value in values.items():
        if name.isidentifier() and not name.startswith("__"):
            yield f"{place}.{name}", value


class Walker:
    def __init__(self, source: Source) -> None:
        self.files = {source.path, *map(str, source.siblings().values())}
        self.visited: dict[int, Any] = {}  # keeps them alive, so that no id is used again

    def parts_of_module(self, place: str, module: torch.nn.Module) -> Places:
        own = {key: value for key, value in vars(module).items() if key not in MODULE_INTERNALS}
        yield from attributes(place, own | module._buffers)
        for name, part in module._modules.items():
            yield f"{place}.{name}" if name.isidentifier() else f"{place}._modules[{name!r}]", part

    def parts_of_function(self, place: str, function: types.FunctionType) -> Places:
        for name in ("__defaults__", "__kwdefaults__", "__globals__"):
            yield f"{place}.{name}", getattr(function, name)
        for i, cell in enumerate(function.__closure__ or ()):
            if cell != types.CellType():
                yield f"{place}.__closure__[{i}].cell_contents", cell.cell_contents

    def parts(self, place: str, value: Any) -> Places:
        if isinstance(value, torch.nn.Module):
            yield from self.parts_of_module(place, value)
        elif isinstance(value, list | tuple):
            yield from ((f"{place}[{i}]", item) for i, item in enumerate(value))
        elif isinstance(value, dict):
            for key, item in value.items():
                if type(key) in (str, int) and not str(key).startswith("__"):
                    yield f"{place}[{key!r}]", item
        elif isinstance(value, types.FunctionType):
            if value.__code__.co_filename in self.files:
                yield from self.parts_of_function(place, value)
        elif isinstance(value, types.ModuleType):
            if vars(value).get("__file__") in self.files:
                self.visited[id(vars(value))] = vars(value)
                yield from attributes(place, vars(value))
        elif isinstance(value, type):
            if value.__module__ == "model":
                yield from attributes(place, vars(value))
        elif type(value).__module__.split(".")[0] not in ("torch", "builtins", "logging", "typing"):
            yield from attributes(place, getattr(value, "__dict__", {}))

    def walk(self, roots: dict[str, Any]) -> Places:
        """Breadth first, so that each thing is found at its shortest place."""
        level = list(roots.items())
        for _ in range(MAX_DEPTH):
            yield from level
            deeper: list[tuple[str, Any]] = []
            for place, value in level:
                if id(value) not in self.visited and not isinstance(value, torch.Tensor):
                    self.visited[id(value)] = value
                    deeper += self.parts(place, value)
            level = deeper


def holdings(source: Source, model: types.ModuleType, module: torch.nn.Module) -> dict[str, Any]:
    """Every value that can be reached, by its place."""
    return dict(Walker(source).walk({"module": module, "model": model}))


def summary_of(value: Any) -> object:
    """Differs once a call has counted, grown or replaced the value."""
    if isinstance(value, torch.Tensor):
        return ("tensor", tuple(value.shape), value.dtype)
    if isinstance(value, list | dict | set):
        return (type(value), len(value))
    return repr(value) if isinstance(value, int | float | str | None) else type(value)


def changed_places(before: dict[str, object], after: dict[str, object]) -> list[str]:
    """Compares two maps of summaries."""
    return [place for place, summary in after.items() if before.get(place) != summary]


def plain_name(place: str) -> str:
    """As the user's own code would spell it."""
    root, _, rest = place.partition(".")
    return f"self.{rest}" if root == "module" else rest
