import torch


def baseline(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, 1)
