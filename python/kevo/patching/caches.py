"""Hugging Face's static caches, whose tensors are made in the first call that uses them."""

import sys
from collections.abc import Iterable
from typing import Any

import torch

PARTS = ("self_attention_cache", "cross_attention_cache")  # of an encoder-decoder's cache


def empty_static_layers(arguments: Iterable[Any]) -> list[Any]:
    kind = getattr(sys.modules.get("transformers.cache_utils"), "Cache", ())
    return [
        layer
        for cache in arguments
        if isinstance(cache, kind)
        for part in (cache, *(getattr(cache, name, None) for name in PARTS))
        for layer in getattr(part, "layers", ())
        if not getattr(layer, "is_initialized", True) and getattr(layer, "is_compileable", False)
    ]


def fix_addresses(layers: list[Any]) -> None:
    """transformers does this only in a call that is not traced, and without it torch.compile
    records no CUDA graph. The copies leave the memory of a graph that may have made the tensors."""
    for layer in layers:
        for name, value in list(vars(layer).items()):
            if isinstance(value, torch.Tensor) and not value.requires_grad:
                setattr(layer, name, value.clone())
                torch._dynamo.mark_static_address(getattr(layer, name))
