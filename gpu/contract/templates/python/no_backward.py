"""Makes differentiation through an operator raise. By default PyTorch would leave the operator out
of the gradient, and go on."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .fakes import register_fake


def needs_gradient(arguments: Sequence[Any]) -> bool:
    return torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in arguments)


def has_tangent(arguments: Sequence[Any]) -> bool:
    return forward_ad._current_level >= 0 and any(
        isinstance(x, torch.Tensor) and forward_ad.unpack_dual(x).tangent is not None
        for x in arguments
    )


class NoBackward(torch.autograd.Function):  # type: ignore[misc]
    """Records in the graph that `result`, which is already computed, depends on `sources`."""

    @staticmethod
    def forward(ctx: Any, refuse: Any, result: torch.Tensor, *sources: torch.Tensor) -> Any:
        ctx.refuse = refuse
        ctx.forms = [(x.shape, x.dtype) for x in (result, *sources)]
        ctx.mark_dirty(result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        never = ctx.refuse(gradient)
        return None, *(never.to(dtype).expand(shape) for shape, dtype in ctx.forms)


class Refusal:
    """Defines PACKAGE::no_backward, which raises when it runs. It is an operator so that
    torch.compile, which traces the backward pass ahead of time, does not raise before that."""

    def __init__(self, library: torch.library.Library, package: str, name: str) -> None:
        self.library, self.package = library, package
        self.message = (
            f"kevo's {name} has no derivative. Call it under torch.no_grad(), or use the original "
            "code for training"
        )
        library.define("no_backward(Tensor gradient) -> Tensor")
        library.impl("no_backward", self.refuse, "CompositeExplicitAutograd")
        register_fake(library, "no_backward", lambda gradient: gradient.new_empty(()))

    def refuse(self, gradient: torch.Tensor) -> torch.Tensor:
        raise RuntimeError(self.message)

    def guard(self, name: str, updated: list[int]) -> None:
        """For an operator that updates the arguments at those positions."""
        operators = getattr(torch.ops, self.package)
        operator: Callable[..., Any] = getattr(operators, name).default

        def with_autograd(*arguments: Any) -> Any:
            if has_tangent(arguments):
                raise RuntimeError(self.message)
            recording = needs_gradient(arguments)
            changed = [arguments[index] for index in updated]
            # PyTorch would refuse NoBackward in these cases, with a message that misleads.
            is_leaf = any(x.requires_grad and x.is_leaf for x in changed)
            if recording and (is_leaf or torch._C._are_functorch_transforms_active()):
                raise RuntimeError(self.message)
            with torch._C._AutoDispatchBelowAutograd():
                returned = operator(*arguments)
            if not recording:
                return returned
            outputs = [returned] if isinstance(returned, torch.Tensor) else list(returned or ())
            sources = [x for x in arguments if getattr(x, "requires_grad", False)]
            for result in outputs + changed:
                if result.is_floating_point():
                    others = (x for x in sources if x is not result)
                    NoBackward.apply(operators.no_backward.default, result, *others)
            return returned

        self.library.impl(name, with_autograd, "Autograd")
