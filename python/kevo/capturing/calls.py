"""The example calls of a model, and running them without changing it."""

import contextlib
import copy
import linecache
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from ..importer import Refusal, first_line

# Hugging Face's `generate` makes no static cache shorter than one that it made before. Every call
# but the first would then have the longest one, and a region would cover that length alone.
CACHE_MEMORY = ("_previous_max_cache_length", "_cache")


@dataclass
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def as_call(given: Any) -> Call:
    if isinstance(given, Call):
        return given
    if isinstance(given, Mapping):
        return Call((), dict(given))
    if isinstance(given, tuple | torch.Tensor):
        return Call(given if isinstance(given, tuple) else (given,), {})
    raise Refusal(
        f"a call is a tuple of arguments or a dict of keywords, and not a {type(given).__name__}"
    )


def as_calls(example_inputs: Any) -> list[Call]:
    if not isinstance(example_inputs, list):
        return [as_call(example_inputs)]
    if not example_inputs:
        raise Refusal("example_inputs is empty; give at least one call")
    return [as_call(given) for given in example_inputs]


def loss_of(result: Any) -> torch.Tensor:
    """The result's `loss`, or the result if it is one number, or else the mean of its squares."""
    loss = result.get("loss") if isinstance(result, Mapping) else getattr(result, "loss", result)
    if isinstance(loss, torch.Tensor) and loss.dim() == 0 and loss.requires_grad:
        return loss
    parts = [x for x in tree_leaves(result) if isinstance(x, torch.Tensor) and x.requires_grad]
    if not parts:
        raise Refusal("no result of the model needs a gradient, so there is nothing to train")
    return sum(part.float().square().mean() for part in parts)


def device_of(model: torch.nn.Module, calls: list[Call]) -> torch.device:
    values = [*model.parameters(), *tree_leaves([(call.args, call.kwargs) for call in calls])]
    devices = [value.device for value in values if isinstance(value, torch.Tensor)]
    return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))


def label_of(model: torch.nn.Module, module: torch.nn.Module) -> str:
    path = next((name for name, each in model.named_modules() if each is module), "")
    return f"{path} ({type(module).__name__})" if path else type(module).__name__


def failure(model: torch.nn.Module, error: Exception) -> Refusal:
    """Names the innermost module, and its line that failed."""
    place = type(model).__name__
    for frame, line in traceback.walk_tb(error.__traceback__):
        module, code = frame.f_locals.get("self"), frame.f_code
        if isinstance(module, torch.nn.Module) and not code.co_filename.endswith("/module.py"):
            text = linecache.getline(code.co_filename, line).strip()
            place = label_of(model, module) + (f", at `{text}`," if text else "")
    cause = getattr(error, "inner_exception", error)  # Dynamo wraps what its backend raises
    return Refusal(f"{place} fails with {type(cause).__name__}: {first_line(cause)}")


@contextlib.contextmanager
def without_earlier_caches(model: torch.nn.Module) -> Iterator[None]:
    own = vars(model) if hasattr(model, "generation_config") else {}
    before = {name: own.pop(name) for name in CACHE_MEMORY if name in own}
    try:
        yield
    finally:
        for name in CACHE_MEMORY:
            own.pop(name, None)
        own.update(before)


@dataclass
class Subject:
    model: torch.nn.Module
    calls: list[Call]
    method: str = "forward"

    @contextlib.contextmanager
    def unchanged(self, train: bool) -> Iterator[None]:
        """Puts back the modes, the buffers and the random state."""
        modes = {module: module.training for module in self.model.modules()}
        buffers = [
            (module, name, buffer, buffer.clone())
            for module in modes
            for name, buffer in module.named_buffers(recurse=False)
        ]
        device = device_of(self.model, self.calls)
        try:
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                self.model.train(train)
                with without_earlier_caches(self.model):
                    yield
        finally:
            for module, mode in modes.items():
                module.training = mode
            for module, name, buffer, values in buffers:
                setattr(module, name, buffer)
                if not torch.equal(buffer, values):
                    buffer.detach().copy_(values)

    def run(self, train: bool) -> None:
        """Each call gets a copy of its arguments, since it may fill a cache among them."""
        function = self.model if self.method == "forward" else getattr(self.model, self.method)
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        for call in self.calls:
            leaves = tree_leaves((call.args, call.kwargs))
            computed = [x for x in leaves if isinstance(x, torch.Tensor) and not x.is_leaf]
            call = copy.deepcopy(call, {id(x): x.detach().requires_grad_() for x in computed})
            with self.unchanged(train), torch.set_grad_enabled(train):
                try:
                    result = function(*call.args, **call.kwargs)
                    if train:
                        torch.autograd.grad(loss_of(result), weights, allow_unused=True)
                except Refusal:
                    raise
                except Exception as error:  # the model's code may raise anything
                    raise failure(self.model, error) from error

    def entries(self, train: bool) -> list[str]:
        """The outermost modules that the calls run."""
        names = {module: name for name, module in self.model.named_modules()}
        found: dict[str, None] = {}
        depth = 0

        def enter(module: torch.nn.Module, _: Any) -> None:
            nonlocal depth
            if depth == 0:
                found[names[module]] = None
            depth += 1

        def leave(*_: Any) -> None:
            nonlocal depth
            depth -= 1

        with contextlib.ExitStack() as hooks:
            for module in names:
                hooks.enter_context(module.register_forward_pre_hook(enter))
                hooks.enter_context(module.register_forward_hook(leave))
            self.run(train)
        return list(found)
