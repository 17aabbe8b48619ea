import torch
from liger_kernel.ops.fused_add_rms_norm import fused_add_rms_norm_forward


def baseline(
    x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    y, summed, *_ = fused_add_rms_norm_forward(x, residual, weight, 1e-6, 0.0, "llama")
    return y, summed
