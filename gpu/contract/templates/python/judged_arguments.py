"""Whether a module is built with the constructor arguments that its kernel was judged with."""

import inspect
import types
from collections.abc import Mapping
from typing import Any

import torch


def parts_of(value: Any) -> Mapping[Any, Any] | None:
    """What an object is made of; None for one that is compared whole."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, types.FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        code = value.__code__
        return dict(
            enumerate([code.co_code, code.co_consts, code.co_names, value.__defaults__, cells])
        )
    if isinstance(value, type):
        return {"name": value.__qualname__}
    return getattr(value, "__dict__", None) or None


def is_same(given: Any, judged: Any, drawn_again: Any) -> bool:
    """The module's file is loaded twice, so its own classes and functions are compared by content.
    A tensor that differs between two draws is a random weight, and may hold any values."""
    if given is judged:
        return True
    if isinstance(given, torch.Tensor) or isinstance(judged, torch.Tensor):
        return (
            isinstance(given, torch.Tensor)
            and isinstance(judged, torch.Tensor)
            and (given.shape, given.dtype) == (judged.shape, judged.dtype)
            and (not torch.equal(judged, drawn_again) or torch.equal(given.cpu(), judged.cpu()))
        )
    ours, theirs, again = parts_of(judged), parts_of(given), parts_of(drawn_again)
    if ours is None or theirs is None or again is None:
        equal = given == judged
        return bool(equal.all() if hasattr(equal, "all") else equal)
    sequences = isinstance(given, list | tuple) and isinstance(judged, list | tuple)
    return (
        (sequences or type(given).__qualname__ == type(judged).__qualname__)
        and ours.keys() == theirs.keys()
        and all(is_same(theirs[key], ours[key], again.get(key)) for key in ours)
    )


class JudgedArguments:
    def __init__(self, model: Any) -> None:
        """`model` is the imported file, with `Model` and `get_init_inputs`."""
        self.signature = inspect.signature(model.Model.__init__)
        with torch.random.fork_rng(devices=[]):
            self.judged, self.again = (self.bind(model.get_init_inputs(), {}) for _ in range(2))

    def bind(self, positional: Any, named: dict[str, Any]) -> dict[str, Any]:
        bound = self.signature.bind(None, *positional, **named)
        bound.apply_defaults()
        return bound.arguments

    def difference(self, positional: Any, named: dict[str, Any]) -> str:
        """Empty if there is none."""
        for name, value in self.bind(positional, named).items():
            if not is_same(value, self.judged[name], self.again[name]):
                return f"the kernel was judged with {name} = {self.judged[name]!r}, not {value!r}"
        return ""
