import flashinfer
import torch


def baseline(x: torch.Tensor) -> torch.Tensor:
    return flashinfer.softmax(x)
