"""The error of a model's outputs and gradients against the same model in float64."""

import copy
import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint

from ..capturing.calls import Call, Subject
from .contender import Contender, Results

# Two honest implementations round differently, so one may have this many times the other's error.
ALLOWED_FACTOR = 2


class InFloat64(TorchDispatchMode):  # type: ignore[misc]
    """Also where the model names a type, as in `x.float()`."""

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        named = dict(kwargs or {})
        if named.get("dtype") in (torch.float32, torch.float16, torch.bfloat16):
            named["dtype"] = torch.float64
        if function._schema.is_mutable or function.is_view:
            return function(*args, **named)
        return function(*widened(args), **widened(named))


class RecomputedAttention(TorchFunctionMode):  # type: ignore[misc]
    """In float64 no attention is fused, so each layer would keep all its scores for training."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = functools.partial(function, **(kwargs or {}))
        if function is torch.nn.functional.scaled_dot_product_attention and torch.is_grad_enabled():
            return checkpoint(call, *args, use_reentrant=False)
        return call(*args)


def widened(value: Any) -> Any:
    return tree_map_only(torch.Tensor, lambda x: x.double() if x.is_floating_point() else x, value)


def truth_of(subject: Subject, train: bool, entries: list[str]) -> Results:
    calls = [Call(*widened((call.args, call.kwargs))) for call in subject.calls]
    exact = Subject(copy.deepcopy(subject.model).double(), calls, subject.method)
    with InFloat64(), RecomputedAttention():
        return Contender(exact, train).results(entries)


@dataclass
class Error:
    """Of one output or gradient: Euclidean distances from the truth, over the truth's length."""

    name: str
    original: float
    patched: float
    over_allowed: float


@dataclass
class Squares:
    """Sums over all the tensors that have one name."""

    errors: list[float]  # of the patched model, and then of each original
    truth: float = 0
    elements: int = 0
    epsilon: float = 0

    def add(self, truth: torch.Tensor, tensors: Sequence[torch.Tensor]) -> None:
        patched, original = tensors[:2]
        finite = truth.isfinite() & original.isfinite()
        for place, tensor in enumerate(tensors):
            error = torch.where(finite, tensor - truth, 0).square().sum().item()
            self.errors[place] += math.inf if math.isnan(error) else error
        if not torch.allclose(patched[~finite], original[~finite], 1e-2, 0, equal_nan=True):
            self.errors[0] = math.inf
        self.truth += torch.where(finite, truth, 0).square().sum().item()
        self.elements += truth.numel()
        self.epsilon = torch.finfo(original.dtype).eps

    def error(self, name: str, least_square: float = 0) -> Error:
        """A gradient that is 0 but for rounding is measured against `least_square` an element."""
        length = math.sqrt(max(self.truth, least_square * self.elements)) or 1
        original, patched = (math.sqrt(x) / length for x in (max(self.errors[1:]), self.errors[0]))
        return Error(name, original, patched, patched / (ALLOWED_FACTOR * original + self.epsilon))


def same_tensors(some: Sequence[torch.Tensor], others: Sequence[torch.Tensor]) -> bool:
    return len(some) == len(others) and all(map(torch.equal, some, others))


def comparable_outputs(all_results: Sequence[Results]) -> Iterator[tuple[str, Any]]:
    """Up to the first step at which their tokens differ, after which their inputs do."""
    for calls in zip(*(results.steps for results in all_results), strict=True):
        for first, *others in zip(*calls, strict=False):
            if not all(same_tensors(first.integers, other.integers) for other in others):
                break
            outputs = zip(first.floats, *(other.floats for other in others), strict=True)
            for place, tensors in enumerate(outputs):
                yield f"output {place}" + (f" of {first.entry}" if first.entry else ""), tensors


def errors_of(truth: Results, patched: Results, originals: Sequence[Results]) -> list[Error]:
    """The worst output, and in training the worst gradient."""
    rivals = [patched, *originals]
    outputs: dict[str, Squares] = defaultdict(lambda: Squares([0.0] * len(rivals)))
    gradients: dict[str, Squares] = defaultdict(lambda: Squares([0.0] * len(rivals)))
    for name, (exact, *tensors) in comparable_outputs([truth, *rivals]):
        outputs[name].add(exact, tensors)
    for name, exact in truth.gradients.items():
        zeros = torch.zeros_like(originals[0].gradients.get(name, exact))
        tensors = [each.gradients.get(name, zeros) for each in rivals]
        gradients[f"the gradient of {name}"].add(exact, tensors)
    sums = gradients.values()
    typical = sum(each.truth for each in sums) / max(1, sum(each.elements for each in sums))
    kinds = [
        [squares.error(name) for name, squares in outputs.items()],
        [squares.error(name, typical) for name, squares in gradients.items()],
    ]
    return [max(errors, key=lambda error: error.over_allowed) for errors in kinds if errors]
