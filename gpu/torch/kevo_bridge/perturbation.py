"""Moves each intermediate result a little, to show the outputs that cancel larger terms."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

AMPLITUDE = 2.0**-36  # product_perturbation of gpu/protocol/messages.hpp
# These round nothing, so what is equal before them is equal after them in any kernel.
EXACT = ("clone", "copy", "cat", "stack", "where", "gather", "index", "fill", "pad", "max", "min")


def perturbed(value: Any) -> Any:
    if not torch.is_tensor(value) or value.dtype != torch.float64:
        return value
    shift = torch.empty_like(value).uniform_(-AMPLITUDE, AMPLITUDE)
    # An integer only grows, so that an index cut from it stays the same.
    return value * (1 + torch.where(value == value.round(), shift.abs(), shift))


class Perturbation(TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        words = function._schema.name.removeprefix("aten::").split("_")
        aliases = any(returned.alias_info for returned in function._schema.returns)
        if aliases or "view" in words or any(word in EXACT for word in words):
            return result
        return tree_map(perturbed, result)
