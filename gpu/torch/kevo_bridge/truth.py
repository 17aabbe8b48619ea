"""Runs reference.py as exactly as its tensors' types allow."""

import contextlib
from collections.abc import Iterator

import torch

from .calls import Call, Function
from .widening import Widening


@contextlib.contextmanager
def in_float64(call: Call, precision: str) -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64 if precision == "fp64" else default)
    with Widening([(operand.tensor, operand.declared) for operand in call.inputs], precision):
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


def run_reference(reference: Function, call: Call, precision: str) -> None:
    torch.backends.cudnn.benchmark = False  # trying every algorithm in float64 takes very long
    with in_float64(call, precision) if call.is_wide() else without_tf32():
        result = reference(**call.arguments)
    call.store(result)
