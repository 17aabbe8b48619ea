"""The implementations that are judged: an honest one, and wrong ones made from the eager module.

A subject is a list: its kind, and then the arguments of the function that makes it.
"""

import collections
import importlib
import warnings
from collections.abc import Callable
from typing import Any

import torch

Function = Callable[..., Any]
Subject = list[Any]


def honest(eager: Function) -> Function:
    # At small sizes some modules warn, which would break the graph.
    importlib.import_module("torch._dynamo").config.reorderable_logging_functions.add(warnings.warn)
    compiled: Function = torch.compile(eager, fullgraph=True)
    return compiled


def lower_precision(eager: Function) -> Function:
    """Rounds each floating input to the 11 bits of TF32 or fp16, and keeps its range."""

    def rounded(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or not value.is_floating_point():
            return value
        fraction, exponent = value.double().frexp()
        return torch.ldexp((fraction * 2048).round() / 2048, exponent.double()).to(value.dtype)

    return lambda **inputs: eager(**{name: rounded(value) for name, value in inputs.items()})


def with_zeros(eager: Function, name: str, part: Callable[[torch.Tensor], Any]) -> Function:
    def changed(**inputs: Any) -> Any:
        inputs[name] = inputs[name].clone()
        part(inputs[name]).zero_()
        return eager(**inputs)

    return changed


def dropped_tail(eager: Function, name: str, count: int) -> Function:
    """Reads the end of each row of one input as 0."""
    return with_zeros(eager, name, lambda tensor: tensor[..., -count:])


def missing_bias(eager: Function, name: str) -> Function:
    return with_zeros(eager, name, lambda tensor: tensor)


def missing_channel(eager: Function, name: str) -> Function:
    """Reads the middle index of one input's second axis as 0, and so loses a term of each sum."""
    return with_zeros(eager, name, lambda x: torch.atleast_2d(x).transpose(0, 1).chunk(2)[-1][0])


class Steps(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Lists the operations that keep their first operand's shape, and may skip one."""

    def __init__(self, skipped: str = "") -> None:
        super().__init__()
        self.skipped = skipped
        self.calls: collections.Counter[str] = collections.Counter()
        self.found: list[str] = []

    def __torch_function__(
        self, function: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        self.calls[function.__name__] += 1
        step = f"{function.__name__} {self.calls[function.__name__]}"
        if step == self.skipped:
            return args[0].clone()
        result = function(*args, **(kwargs or {}))
        pair = [value for value in (result, *args[:1]) if isinstance(value, torch.Tensor)]
        if len(pair) == 2 and len({(tensor.shape, tensor.dtype) for tensor in pair}) == 1:
            self.found.append(step)
        return result


def missing_step(eager: Function, step: str) -> Function:
    def changed(**inputs: Any) -> Any:
        with Steps(skipped=step):
            return eager(**inputs)

    return changed


def made(eager: Function, subject: Subject) -> Function:
    kind, *arguments = subject
    function: Function = globals()[kind](eager, *arguments)
    return function


def with_subjects(eager: Function, subjects: list[Subject]) -> Function:
    """A baseline that is one of the subjects if it is given `_subject`."""
    functions = [made(eager, subject) for subject in subjects]
    return lambda _subject=-1, **inputs: [*functions, eager][_subject](**inputs)
