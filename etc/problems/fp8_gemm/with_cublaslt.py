import torch
from torch import Tensor


def baseline(x: Tensor, x_scale: Tensor, w: Tensor, w_scale: Tensor) -> Tensor:
    return torch._scaled_mm(x, w.T, x_scale, w_scale.T, out_dtype=torch.bfloat16)
