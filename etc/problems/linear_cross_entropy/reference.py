import torch
from torch import Tensor

ROWS_AT_ONCE = 1024  # only to bound the memory


def reference(x: Tensor, w: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    w = w.float()
    losses, grad_x, grad_w = [], [], torch.zeros_like(w)
    parts = zip(x.float().split(ROWS_AT_ONCE), labels[:, None].split(ROWS_AT_ONCE), strict=True)
    for rows, wanted in parts:
        log_shares = (rows @ w.T).log_softmax(-1)
        losses.append(-log_shares.gather(1, wanted))
        grad_logits = log_shares.exp_().scatter_add_(1, wanted, -torch.ones_like(losses[-1]))
        grad_x.append(grad_logits @ w)
        grad_w.addmm_(grad_logits.T, rows)
    return torch.cat(losses).flatten(), torch.cat(grad_x), grad_w
