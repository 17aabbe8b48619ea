"""Runs the functions of a problem's inputs.py, which give inputs their values."""

import contextlib
import importlib
import importlib.util
import inspect
import random
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

import torch

from . import Message, Mistake
from .calls import Call, Operand


def parameters_of(name: str) -> list[str] | None:
    function = getattr(importlib.import_module("inputs"), name, None)
    return list(inspect.signature(function).parameters) if callable(function) else None


def rewritten_inputs(request: Message) -> list[str]:
    """Those that `inputs` takes. Raises unless each function in the file will be called."""
    parameters, has_example = parameters_of("inputs"), parameters_of("example") is not None
    if has_example != request["example"]:
        raise Mistake("define `example` with a `def` at the file's top level")
    if parameters is None and not has_example:
        raise Mistake("it needs a function `inputs`, or one called `example`")
    names = [name for name in parameters or [] if name in request["inputs"]]
    if parameters is not None and not names:
        raise Mistake("`inputs` takes no input; give it a parameter for each that it sets")
    return names


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Every usual source of random numbers, since the judge makes the same inputs many times."""
    torch.manual_seed(seed)
    random.seed(seed)
    if not importlib.util.find_spec("numpy"):
        yield
        return
    numpy_random = importlib.import_module("numpy.random")
    numpy_random.seed(seed)
    new_generator = numpy_random.default_rng

    def seeded_generator(seed: Any = None) -> Any:
        return new_generator(random.getrandbits(64) if seed is None else seed)

    with mock.patch.object(numpy_random, "default_rng", seeded_generator):
        yield


def resized(value: torch.Tensor, shape: torch.Size) -> torch.Tensor:
    """Cut or repeated along each axis."""
    if value.dim() != len(shape):
        return resized(value.flatten(), torch.Size([shape.numel()])).view(shape)
    for axis, extent in enumerate(shape):
        places = torch.arange(extent, device=value.device) % value.shape[axis]
        value = value.index_select(axis, places)
    return value


def store(operand: Operand, value: torch.Tensor, may_resize: bool) -> None:
    target = operand.tensor
    if value.shape != target.shape and may_resize:
        value = resized(value, target.shape)
    if value.shape != target.shape:
        raise Mistake(
            f"it gives {operand.name} the shape {list(value.shape)}, and problem.toml says "
            f"{list(target.shape)}"
        )
    target.copy_(value)
    if not target.is_floating_point() and not torch.equal(
        target.double(), value.to(target.device).double()
    ):
        raise Mistake(f"it gives {operand.name} values that {operand.facts['type']} cannot hold")


def run_generator(name: str, call: Call, request: Message) -> None:
    seed = request["seed"]
    known = {"seed": seed, "timed": request["timed"]} | call.arguments | request["dims"]
    parameters = parameters_of(name) or []
    if unknown := [parameter for parameter in parameters if parameter not in known]:
        raise Mistake(
            f"`{name}` takes {unknown[0]}, which is no input, dim or scalar, nor `seed` or `timed`"
        )
    with seeded(seed):
        function = getattr(importlib.import_module("inputs"), name)
        values = function(**{parameter: known[parameter] for parameter in parameters})
    if not isinstance(values, Mapping | None):
        raise Mistake(f"`{name}` must return a dict of tensors by the inputs' names, or nothing")
    operands = {operand.name: operand for operand in call.inputs}
    # Written for one size, in a problem that has many.
    may_resize = bool(request["dynamic"]) and not set(request["dynamic"]) & set(parameters)
    # Copies, since one may be a view of an input that another overwrites.
    for key, value in {k: torch.as_tensor(v).clone() for k, v in (values or {}).items()}.items():
        if key not in operands:
            among = "its parameters" if name == "inputs" else "the inputs"
            raise Mistake(f"`{name}` returns '{key}', which is not among {among}")
        store(operands[key], value, may_resize)
