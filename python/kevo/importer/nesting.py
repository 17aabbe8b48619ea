"""Arguments and results that hold their tensors in tuples, lists and dicts."""

import keyword
from collections.abc import Iterator, Mapping
from typing import Any

from . import Refusal
from .snippets import holds_tensors, leaves_of


def items_of(nest: Any) -> list[tuple[Any, Any]]:
    items = list(nest.items() if isinstance(nest, Mapping) else enumerate(nest))
    if any(type(key) not in (str, int) for key, _ in items):
        raise Refusal("a dict of tensors has a key that is neither a string nor an integer")
    return items


def is_nested(value: Any) -> bool:
    """Whether it is more than a tensor, or a flat tuple or list."""
    is_sequence = isinstance(value, tuple | list)
    return isinstance(value, Mapping) or (is_sequence and any(map(holds_tensors, value)))


def paths_of(nest: Any) -> list[tuple[Any, ...]]:
    """The keys that lead to each leaf."""
    return [
        (key, *path)
        for key, item in items_of(nest)
        for path in (paths_of(item) if holds_tensors(item) else [()])
    ]


def filled(nest: Any, leaves: Iterator[Any]) -> Any:
    """The same nesting in plain tuples, lists and dicts, with other leaves."""
    items = {
        key: filled(item, leaves) if holds_tensors(item) else next(leaves)
        for key, item in items_of(nest)
    }
    if isinstance(nest, Mapping):
        return items
    return list(items.values()) if isinstance(nest, list) else tuple(items.values())


class Code(str):
    def __repr__(self) -> str:
        return str(self)


def spelled(nest: Any, leaves: list[str]) -> str:
    return repr(filled(nest, map(Code, leaves)))


def require_arguments(given: Any) -> None:
    if not isinstance(given, list | tuple | Mapping):
        raise Refusal("get_inputs() must return a list of forward's arguments, or a dict of them")
    for name in given if isinstance(given, Mapping) else ():
        if not str(name).isidentifier() or keyword.iskeyword(name):
            raise Refusal(f"get_inputs() has the key {name!r}, which cannot name an argument")


def as_list(result: Any) -> list[Any]:
    return leaves_of(result) if isinstance(result, tuple | list | Mapping) else [result]
