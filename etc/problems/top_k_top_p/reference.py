import math

from torch import Tensor


def softmax_from(logits: Tensor, least: Tensor) -> Tensor:
    return logits.masked_fill(logits < least, -math.inf).softmax(-1)


def reference(logits: Tensor, top_k: Tensor, top_p: Tensor) -> Tensor:
    ranked = logits.gather(1, logits.argsort(dim=-1, descending=True, stable=True))
    kth = ranked.gather(1, top_k[:, None].long() - 1)
    # Of what top-k keeps, the fewest whose probabilities add up to top_p.
    last = (softmax_from(ranked, kth).cumsum(-1) < top_p[:, None]).sum(-1, keepdim=True)
    return softmax_from(logits, ranked.gather(1, last))
