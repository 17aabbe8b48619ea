"""PyTorch's own int4 kernel."""

from collections.abc import Callable

import torch
from torch import Tensor

INNER_K_TILES = 8


def baseline(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor) -> Callable[[], Tensor]:
    weights = torch._convert_weight_to_int4pack(packed, INNER_K_TILES)
    scales_and_zeros = torch.stack([scales.T, zeros.T], -1).contiguous()
    group = x.shape[1] // scales.shape[1]
    return lambda: torch._weight_int4pack_mm(x, weights, group, scales_and_zeros)
