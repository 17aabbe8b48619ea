"""What an imported folder's Python files may need. Each definition is copied there as it stands,
so it uses nothing but torch, contextlib and its own base class.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch


class OnDevice(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Keeps on one device what the module's file puts on the GPU."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = torch.device(device)
        self.was_needed = False

    def moved(self, value: Any) -> Any:
        is_gpu = isinstance(value, str | torch.device) and str(value).startswith("cuda")
        self.was_needed |= is_gpu
        return self.device if is_gpu else value

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is torch.Tensor.cuda:
            self.was_needed = True
            return args[0]
        named = {key: self.moved(value) for key, value in (kwargs or {}).items()}
        return function(*map(self.moved, args), **named)


@contextlib.contextmanager
def holding(tensor: torch.Tensor, values: torch.Tensor) -> Iterator[None]:
    """Gives other values to a tensor that is no part of the module's state."""
    own, tensor.data = tensor.data, values
    yield
    tensor.data = own


def holds_tensors(value: Any) -> bool:
    if not isinstance(value, tuple | list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return any(torch.is_tensor(item) or holds_tensors(item) for item in items)


def leaves_of(nest: Any) -> list[Any]:
    """Its items, with those that hold tensors opened up."""
    items = nest.values() if hasattr(nest, "values") else nest
    return [leaf for x in items for leaf in (leaves_of(x) if holds_tensors(x) else [x])]


def made_positive(x: torch.Tensor) -> torch.Tensor:
    return x.abs().clamp(min=torch.finfo(x.dtype).tiny)


def made_ascending(x: torch.Tensor) -> torch.Tensor:
    return x.sort().values


def inside_0_to_1(x: torch.Tensor) -> torch.Tensor:
    """The example may reach the ends."""
    return x.clamp(2.0**-20, 1 - torch.finfo(x.dtype).eps)


def inside_minus_1_to_1(x: torch.Tensor) -> torch.Tensor:
    """The example may reach the ends."""
    return x.clamp(torch.finfo(x.dtype).eps - 1, 1 - torch.finfo(x.dtype).eps)


def shuffled_mask(x: torch.Tensor) -> torch.Tensor:
    """The same rows in another order, each with its elements in another order."""
    rows = x.reshape(-1, x.shape[-1])
    rows = rows[torch.randperm(len(rows), device=x.device)]
    return rows.gather(1, torch.rand(rows.shape, device=x.device).argsort()).reshape(x.shape)


def shuffled_values(x: torch.Tensor) -> torch.Tensor:
    """The same values, in another order along the longest axis."""
    axis = max(reversed(range(x.dim())), key=x.size)
    return x.index_select(axis, torch.randperm(x.size(axis), device=x.device))


def shuffled_gaps(x: torch.Tensor) -> torch.Tensor:
    """Sorted, with the same ends and the same gaps, in another order."""
    gaps = x.diff()[..., torch.randperm(x.size(-1) - 1, device=x.device)]
    return torch.cat([x[..., :1], gaps], -1).cumsum(-1).to(x.dtype)


def up_to_its_value(x: torch.Tensor) -> torch.Tensor:
    """For a tensor of one value: 0 or 1 if that is 0 or 1, and otherwise from 1 to that value."""
    value = int(x.max())
    low, high = (1, value) if value > 1 else (0, 1)
    return torch.randint(low, high + 1, x.shape, device=x.device).to(x.dtype)
