"""The order of a dense tensor's axes in memory, from the longest stride to the shortest."""

from collections.abc import Sequence
from typing import Any

import torch

from ..manifest import Part, Tensor, evaluate

Order = list[int]


def order_of(strides: Sequence[int]) -> Order:
    return sorted(range(len(strides)), key=lambda axis: -strides[axis])


def order_in(part: Part, tensor: Tensor) -> Order:
    dims = {name: dim.high for name, dim in part.dims.items()}
    return order_of([evaluate(stride, dims) for stride in tensor.strides])


def hints(values: Sequence[Any]) -> list[int]:
    """What symbols stood for in the traced call. Reading that adds no guard."""
    return [value if isinstance(value, int) else value.node.hint for value in values]


def is_in_order(value: torch.Tensor, order: Order) -> bool:
    shape, strides, step = hints(value.shape), hints(value.stride()), 1
    for axis in reversed(order):
        if shape[axis] != 1 and strides[axis] != step:
            return False
        step *= shape[axis]
    return True


def put_in_order(tensor: torch.Tensor, order: Order) -> torch.Tensor:
    """It copies only if it must."""
    if order == sorted(order):
        return tensor.contiguous()
    return tensor.permute(order).contiguous().permute([order.index(a) for a in range(len(order))])
