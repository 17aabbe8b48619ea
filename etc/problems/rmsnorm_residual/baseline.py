import torch


def baseline(
    x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    summed = x + residual
    return torch.nn.functional.rms_norm(summed, weight.shape, weight, 1e-6), summed
