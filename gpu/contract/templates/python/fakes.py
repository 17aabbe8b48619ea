"""Tells torch.compile what an operator returns."""

import sys
from collections.abc import Callable
from typing import Any

import torch


def register_fake(library: torch.library.Library, name: str, fake: Callable[..., Any]) -> None:
    """Also announces the operator to Inductor, once that is loaded. PyTorch 2.11 prints the
    arguments of one that is new to it, along every path by which they were computed. After many
    layers with residuals, that never ends."""

    def announced(*arguments: Any, **named: Any) -> Any:
        if lowering := sys.modules.get("torch._inductor.lowering"):
            lowering.FALLBACK_ALLOW_LIST.add(f"{library.ns}::{name}")
        return fake(*arguments, **named)

    torch.library.register_fake(f"{library.ns}::{name}", announced, lib=library)
