import torch
import torch.nn.functional as F
from torch import Tensor


def inputs(g: Tensor, HEADS: int, HEAD_DIM: int, timed: bool) -> None:
    """Some channels remember for tens of tokens, and some for thousands."""
    slowness = torch.rand(HEADS, HEAD_DIM, device=g.device)
    if timed:
        g.copy_(F.logsigmoid(torch.randn_like(g)) * 2 ** (-4 - 8 * slowness))
    else:
        slowness[0] = 0  # one head keeps the whole range
        g *= 2 ** (-14 * slowness)
