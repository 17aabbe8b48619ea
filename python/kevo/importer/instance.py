"""A module in evaluation mode, with the arguments of its forward."""

import contextlib
import operator
import random
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from . import Refusal
from .holdings import holdings, summary_of
from .nesting import as_list, filled, require_arguments
from .snippets import OnDevice, leaves_of
from .source import Source

# An argument's position, the dotted path of some state, or HELD and the place of another tensor.
Key = int | str
HELD = "@"


def is_held(key: Key) -> bool:
    return str(key).startswith(HELD)


class Placement(OnDevice):
    """Also notes the bounds of each randint."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.draws: list[tuple[torch.Tensor, tuple[int, int]]] = []
        self.uses_generator = False

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = super().__torch_function__(function, types, args, kwargs)
        named = kwargs or {}
        self.uses_generator |= named.get("generator") is not None
        ends = [0, *(value for value in args if isinstance(value, int))]
        ends += [named[key] for key in ("low", "high") if key in named]
        if function is torch.randint and len(ends) > 1:
            self.draws.append((result, (ends[-2], ends[-1] - 1)))
        return result


@contextlib.contextmanager
def placed_on(device: str) -> Iterator[Placement]:
    with torch.device(device), Placement(device) as placement:
        yield placement


def state_of(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Parameters, buffers and tensors that are plain attributes, by their dotted paths."""
    found = dict(module.named_parameters()) | dict(module.named_buffers())
    known = {id(tensor) for tensor in found.values()}
    for prefix, part in module.named_modules():
        for name, value in vars(part).items():
            if isinstance(value, torch.Tensor) and id(value) not in known:
                found[f"{prefix}.{name}".lstrip(".")] = value
    return found


@dataclass
class Instance:
    source: Source
    model: types.ModuleType
    module: torch.nn.Module
    arguments: list[Any]  # the leaves of `given`
    placement: Placement  # under which they were made
    device: str
    given: Any = ()  # as get_inputs() returned them

    def tensors(self) -> dict[Key, torch.Tensor]:
        found: dict[Key, Any] = dict(enumerate(self.arguments))
        found.update(state_of(self.module).items())
        known = {id(value) for key, value in found.items() if isinstance(key, str)}
        for place, value in holdings(self.source, self.model, self.module).items():
            if id(value) not in known and not any(value is given for given in self.arguments):
                known.add(id(value))
                found[HELD + place] = value
        return {key: value for key, value in found.items() if isinstance(value, torch.Tensor)}

    def tensor(self, key: Key) -> Any:
        """Whatever is in the key's place now."""
        if isinstance(key, int):
            return self.arguments[key]
        if is_held(key):
            return eval(key.removeprefix(HELD), {"module": self.module, "model": self.model})
        return operator.attrgetter(key)(self.module)

    def summaries(self) -> dict[str, object]:
        found = holdings(self.source, self.model, self.module)
        return {place: summary_of(value) for place, value in found.items()}

    def randint_bounds(self) -> dict[Key, tuple[int, int]]:
        """Of the arguments that are just as torch.randint returned them."""
        return {
            position: ends
            for position, argument in enumerate(self.arguments)
            for drawn, ends in self.placement.draws
            if drawn is argument and drawn._version == 0
        }

    def forward(self) -> Any:
        call = filled(self.given, iter(self.arguments))
        with torch.no_grad(), Placement(self.device):
            return self.module(**call) if isinstance(call, dict) else self.module(*call)


def load(source: Source) -> types.ModuleType:
    with Placement("cpu"):
        return source.load()


def build_module(source: Source, device: str, seed: int) -> Instance:
    """With no arguments yet."""
    torch.manual_seed(seed)
    random.seed(seed)
    model = load(source)
    with placed_on(device) as placement:
        module = model.Model(*model.get_init_inputs())
    if not isinstance(module, torch.nn.Module):
        raise Refusal("Model is not a torch.nn.Module")
    if source.dtype:
        module.to(getattr(torch, source.dtype))
    return Instance(source, model, module.eval(), [], placement, device)


def build(source: Source, device: str, seed: int = 0) -> Instance:
    instance = build_module(source, device, seed)
    with torch.device(device), instance.placement:
        instance.given = instance.model.get_inputs()
    require_arguments(instance.given)
    instance.arguments = [converted(leaf, source.dtype) for leaf in leaves_of(instance.given)]
    return instance


def converted(argument: Any, dtype: str) -> Any:
    is_floating = isinstance(argument, torch.Tensor) and argument.is_floating_point()
    return argument.to(getattr(torch, dtype)) if dtype and is_floating else argument


def as_tensors(result: Any) -> list[torch.Tensor]:
    """A None, such as attention weights that were not asked for, is no output."""
    results = [item for item in as_list(result) if item is not None]
    if not all(isinstance(item, torch.Tensor) for item in results):
        raise Refusal(
            "forward must return tensors and None, alone or in tuples, lists and dicts. Wrap it in "
            "a Model that returns the tensors that you need"
        )
    return results
