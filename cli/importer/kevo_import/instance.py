"""A module in evaluation mode, with the arguments of its forward."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import Refusal
from .source import Source


class Placement(TorchFunctionMode):  # type: ignore[misc]
    """Keeps on one device what a file puts on the GPU, and notes the bounds of each randint."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = torch.device(device)
        self.draws: list[tuple[torch.Tensor, tuple[int, int]]] = []

    def moved(self, value: Any) -> Any:
        is_gpu = isinstance(value, str | torch.device) and str(value).startswith("cuda")
        return self.device if is_gpu else value

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is torch.Tensor.cuda:
            return args[0]
        named = {key: self.moved(value) for key, value in (kwargs or {}).items()}
        result = function(*map(self.moved, args), **named)
        if function is torch.randint:
            ends = [0, *(value for value in args if isinstance(value, int))]
            ends += [named[key] for key in ("low", "high") if key in named]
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
    module: torch.nn.Module
    arguments: list[Any]
    bounds: dict[int, tuple[int, int]]  # of the arguments that came from randint, by position
    device: str

    def tensors(self) -> dict[int | str, torch.Tensor]:
        """The arguments' by position, and then the state's by path."""
        found: dict[int | str, Any] = dict(enumerate(self.arguments))
        found.update(state_of(self.module).items())
        return {key: value for key, value in found.items() if isinstance(value, torch.Tensor)}

    def forward(self) -> Any:
        with torch.no_grad(), Placement(self.device):
            return self.module(*self.arguments)


def load(source: Source) -> dict[str, Any]:
    with Placement("cpu"):
        return source.load()


def build_module(namespace: dict[str, Any], device: str) -> torch.nn.Module:
    with placed_on(device):
        module = namespace["Model"](*namespace["get_init_inputs"]())
    if not isinstance(module, torch.nn.Module):
        raise Refusal("Model is not a torch.nn.Module")
    return module.eval()


def build(source: Source, device: str) -> Instance:
    namespace = load(source)
    torch.manual_seed(0)
    module = build_module(namespace, device)
    with placed_on(device) as placement:
        arguments = namespace["get_inputs"]()
    if not isinstance(arguments, list | tuple):
        raise Refusal("get_inputs() must return a list of forward's arguments")
    bounds = {
        position: ends
        for position, argument in enumerate(arguments)
        for drawn, ends in placement.draws
        if drawn is argument
    }
    return Instance(module, list(arguments), bounds, device)


def as_tensors(result: Any) -> list[torch.Tensor]:
    results = list(result) if isinstance(result, tuple | list) else [result]
    if not results or not all(isinstance(item, torch.Tensor) for item in results):
        raise Refusal("forward must return a tensor, or a flat tuple or list of tensors")
    return results
