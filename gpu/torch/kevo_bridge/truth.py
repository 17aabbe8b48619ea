"""Runs reference.py as exactly as its tensors' types allow."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .calls import Call, Function

NARROW_TYPES = (torch.float32, torch.float16, torch.bfloat16)
NARROWING_METHODS = (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16)


def widened(value: Any) -> Any:
    return torch.float64 if isinstance(value, torch.dtype) and value in NARROW_TYPES else value


class Float64(TorchFunctionMode):  # type: ignore[misc]
    """A module's `x.float()` means more precision, and must not take any from the truth."""

    def __torch_function__(
        self, function: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in NARROWING_METHODS:
            function = torch.Tensor.double
        if function is torch.Tensor.view:  # with a type, it reinterprets bits
            return function(*args, **(kwargs or {}))
        named = {key: widened(value) for key, value in (kwargs or {}).items()}
        return function(*map(widened, args), **named)


@contextlib.contextmanager
def in_float64() -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    with Float64():
        yield
    torch.set_default_dtype(default)


@contextlib.contextmanager
def without_tf32() -> Iterator[None]:
    backends = (torch.backends.cudnn, torch.backends.cuda.matmul)
    allowed = [backend.allow_tf32 for backend in backends]
    for backend in backends:
        backend.allow_tf32 = False
    yield
    for backend, was_allowed in zip(backends, allowed, strict=True):
        backend.allow_tf32 = was_allowed


def run_reference(reference: Function, call: Call) -> None:
    torch.backends.cudnn.benchmark = False  # trying every algorithm in float64 takes very long
    with in_float64() if call.is_wide() else without_tf32():
        result = reference(**call.arguments)
    call.store(result)
