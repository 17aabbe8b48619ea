"""The dtype, shape and strides that a problem asks of a tensor."""

import math
import re
from typing import Any, NamedTuple

import torch
from torch._subclasses import FakeTensor


class Layout(NamedTuple):
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def holds(self, tensor: torch.Tensor) -> bool:
        """Whatever its strides. A mask passes for bytes: Inductor may not compile a view of it."""
        dtype = torch.uint8 if tensor.dtype is torch.bool else tensor.dtype
        return dtype is self.dtype and tensor.shape == self.shape

    def fits(self, tensor: torch.Tensor) -> bool:
        if not self.holds(tensor):
            return False
        return tensor.stride() == self.strides or all(
            extent == 1 or given == wanted
            for extent, given, wanted in zip(self.shape, tensor.stride(), self.strides, strict=True)
        )

    def allocate(self, device: torch.device) -> torch.Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=device)

    def span(self) -> int:
        """The bytes from the first element to the end of the last."""
        steps = sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))
        return int((1 + steps) * self.dtype.itemsize)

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


def address_of(tensor: torch.Tensor) -> int:
    """While torch.compile traces there is no memory, and each storage is taken to start at 0."""
    if isinstance(tensor, FakeTensor):
        offset: int = tensor.storage_offset() * tensor.element_size()
        return offset
    return int(tensor.data_ptr())


def span_of(tensor: torch.Tensor, limit: int | None = None) -> int:
    """The bytes from its first element to the end of its last, along axes with shorter steps."""
    size: int = tensor.element_size()
    return size + sum(
        (n - 1) * step for n, step in axes_of(tensor) if limit is None or step < limit
    )


def axes_of(tensor: torch.Tensor) -> list[tuple[int, int]]:
    """The extent, and the step in bytes, of each axis that moves."""
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return [(extent, stride * tensor.element_size()) for extent, stride in axes if extent > 1]


def may_overlap(one: torch.Tensor, other: torch.Tensor) -> bool:
    """The library's own test, in kevo/overlap.h, for tensors that may have no memory yet."""
    if isinstance(one, FakeTensor) and not torch._C._is_alias_of(one, other):
        return False
    distance = address_of(other) - address_of(one)
    if distance >= span_of(one) or -distance >= span_of(other):
        return False
    steps = [int(step) for _, step in axes_of(one) + axes_of(other)]
    for limit in filter(None, steps):
        period = math.gcd(*(step for step in steps if step >= limit))
        if span_of(one, limit) <= distance % period <= period - span_of(other, limit):
            return False
    return True
