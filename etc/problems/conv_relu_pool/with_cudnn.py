import torch
import torch.nn.functional as F


def baseline(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    convolved = torch.cudnn_convolution_relu(x, weight, bias, (4, 4), (2, 2), (1, 1), 1)
    return F.max_pool2d(convolved, 3, 2)
