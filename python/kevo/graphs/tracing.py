"""Hands a model's calls to Dynamo, which finds its graphs and runs the code between them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch._dynamo

Function = Callable[..., Any]
Backend = Callable[[torch.fx.GraphModule, list[Any]], Function]

SETTINGS = {
    "specialize_float": True,  # an epsilon is part of a region, not an argument
    "allow_rnn": True,
    "recompile_limit": 64,  # layers that share their code count together
    "accumulated_recompile_limit": 1024,
}


def compiled(forward: Function, backend: Backend, dynamic: bool | None = None) -> Function:
    """It keeps forward's signature, which Hugging Face's generate reads."""
    traced = torch._dynamo.config.patch(SETTINGS)(
        torch.compile(forward, backend=backend, dynamic=dynamic)
    )

    @functools.wraps(forward)
    def call(*args: Any, **kwargs: Any) -> Any:
        # One entry may call another, which is then part of the first one's graph.
        return (forward if torch.compiler.is_compiling() else traced)(*args, **kwargs)

    return call


def install(
    model: torch.nn.Module, entries: Sequence[str], backend: Backend, dynamic: bool | None = None
) -> Callable[[], None]:
    """Traces the named modules from now on. Returns the function that ends this."""
    modules = [model.get_submodule(name) for name in entries]
    before = [vars(module).get("forward") for module in modules]
    for module in modules:
        module.forward = compiled(module.forward, backend, dynamic)

    def undo() -> None:
        for module, own in zip(modules, before, strict=True):
            del module.forward
            if own is not None:
                module.forward = own

    return undo
