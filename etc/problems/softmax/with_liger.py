import torch
from liger_kernel.ops.softmax import LigerSoftmaxFunction


def baseline(x: torch.Tensor) -> torch.Tensor:
    return LigerSoftmaxFunction.apply(x)
