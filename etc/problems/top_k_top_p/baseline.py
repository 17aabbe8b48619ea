from reference import softmax_from
from torch import Tensor

LARGEST_K = 1024


def baseline(logits: Tensor, top_k: Tensor, top_p: Tensor) -> Tensor:
    ranked = logits.topk(LARGEST_K).values
    kth = ranked.gather(1, top_k[:, None].long() - 1)
    last = (softmax_from(ranked, kth).cumsum(-1) < top_p[:, None]).sum(-1, keepdim=True)
    return softmax_from(logits, ranked.gather(1, last))
