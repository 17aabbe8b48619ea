import math

import torch.nn.functional as F
from torch import Tensor

TOP_K = 8


def reference(x: Tensor, router_logits: Tensor, w_gate_up: Tensor, w_down: Tensor) -> Tensor:
    ranks = router_logits.argsort(dim=-1, descending=True, stable=True).argsort(dim=-1, stable=True)
    is_chosen = ranks < TOP_K
    shares = router_logits.masked_fill(~is_chosen, -math.inf).softmax(-1)
    # Each expert's tokens. Others, whose share is zero, pad the lists to one length.
    tokens = is_chosen.T.int().argsort(dim=-1, descending=True, stable=True)
    tokens = tokens[:, : int(is_chosen.sum(0).max())]
    gate, up = (x[tokens] @ w_gate_up.mT).chunk(2, -1)
    results = (F.silu(gate) * up) @ w_down.mT * shares.T.gather(1, tokens)[..., None]
    return results.new_zeros(x.shape).index_add(0, tokens.flatten(), results.flatten(0, 1))
