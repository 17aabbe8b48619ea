"""The dtype, shape and strides that a problem asks of a tensor."""

import re
from typing import Any, NamedTuple

import torch


class Layout(NamedTuple):
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def fits(self, tensor: torch.Tensor) -> bool:
        if tensor.dtype is not self.dtype or tensor.shape != self.shape:
            return False
        return tensor.stride() == self.strides or all(
            extent == 1 or given == wanted
            for extent, given, wanted in zip(self.shape, tensor.stride(), self.strides, strict=True)
        )

    def allocate(self, device: torch.device) -> torch.Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=device)

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)} with strides {list(self.strides)}"


def evaluate(expression: str, dims: dict[str, int]) -> int:
    """Integers, dims and arithmetic. Under torch.compile the dims may be symbols."""
    words = re.sub(r"\w+", lambda w: f"int_or_dim('{w[0]}')", " ".join(expression.split()))
    scope = {"int_or_dim": lambda word: int(word) if word.isdigit() else dims[word]}
    value: int = eval(words.replace("/", "//"), scope)
    return value


def layout_of(tensor: dict[str, Any], dims: dict[str, int]) -> Layout:
    shape = tuple(evaluate(axis, dims) for axis in tensor["shape"])
    strides = [evaluate(stride, dims) for stride in tensor["strides"]]
    if not strides:
        step = 1
        for extent in reversed(shape):
            strides.insert(0, step)
            step = step * extent
    return Layout(getattr(torch, tensor["dtype"]), shape, tuple(strides))
