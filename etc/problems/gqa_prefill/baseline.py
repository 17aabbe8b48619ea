import torch.nn.functional as F
from torch import Tensor


def baseline(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    by_head = [each.transpose(1, 2) for each in (q, k, v)]
    return F.scaled_dot_product_attention(*by_head, is_causal=True, enable_gqa=True).transpose(1, 2)
