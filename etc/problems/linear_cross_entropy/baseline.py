import torch
import torch.nn.functional as F
from torch import Tensor


def total_loss(x: Tensor, w: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    losses = F.cross_entropy((x @ w.T).float(), labels, reduction="none")
    return losses.sum(), losses


def baseline(x: Tensor, w: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    (grad_x, grad_w), losses = torch.func.grad(total_loss, (0, 1), has_aux=True)(x, w, labels)
    return losses, grad_x, grad_w
