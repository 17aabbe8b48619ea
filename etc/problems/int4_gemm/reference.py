import torch
from torch import Tensor


def reference(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor) -> Tensor:
    """A byte's high four bits are its first weight."""
    codes = torch.stack([packed >> 4, packed & 15], -1).view(*scales.shape, -1)
    w = (codes.to(torch.int8) - 8) * scales.float()[..., None] + zeros.float()[..., None]
    return x.float() @ w.flatten(1).T
