import torch
import torch.nn.functional as F


def baseline(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return F.max_pool2d(F.relu(F.conv2d(x, weight, bias, stride=4, padding=2)), 3, 2)
