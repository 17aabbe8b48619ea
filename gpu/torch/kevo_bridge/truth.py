"""Runs reference.py as exactly as its tensors' types allow."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from .calls import Call, Function
from .choices import Choices
from .perturbation import Perturbation
from .widening import Widening


@contextlib.contextmanager
def in_float64(call: Call, precision: str) -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64 if precision == "fp64" else default)
    try:
        with Widening([(operand.tensor, operand.declared) for operand in call.inputs], precision):
            yield
    finally:
        torch.set_default_dtype(default)


@contextlib.contextmanager
def with_tf32(allow: bool) -> Iterator[None]:
    backends = (torch.backends.cudnn, torch.backends.cuda.matmul)
    allowed = [backend.allow_tf32 for backend in backends]
    for backend in backends:
        backend.allow_tf32 = allow
    try:
        yield
    finally:
        for backend, was_allowed in zip(backends, allowed, strict=True):
            backend.allow_tf32 = was_allowed


def run_reference(reference: Function, call: Call, precision: str, variant: str) -> None:
    """The variant "single" may use TF32 where the precision class does, and "perturbed" moves each
    intermediate result. Choices explains the others."""
    # Trying every algorithm in float64 takes very long. But cuDNN keeps its first choice for a
    # shape, so at the declared types it must choose as it would for the baseline.
    torch.backends.cudnn.benchmark = not call.is_wide()

    def run(choices: Choices) -> Any:
        with (
            Perturbation() if variant == "perturbed" else contextlib.nullcontext(),
            with_tf32(variant == "single" and precision not in ("fp64", "fp32")),
            in_float64(call, precision) if call.is_wide() else contextlib.nullcontext(),
            choices,
        ):
            return reference(**call.arguments)

    updated = [(each.raw, each.raw.clone()) for each in call.inputs if each.facts["writable"]]
    choices = Choices(variant, {})
    result = run(choices)
    # The worker may have left a kernel's indices in the outputs. Their order of ties then holds.
    if suggestions := choices.returned_indices(result, call):
        for raw, content in updated:
            raw.copy_(content)
        result = run(Choices(variant, suggestions))
    call.store(result)
