import math

import torch
from torch import Tensor


def reference(
    q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, lengths: Tensor
) -> Tensor:
    """Attention over each sequence's first `lengths` tokens. HEADS / KV_HEADS query heads in a row
    share a head of the cache."""
    kv_heads, _, head_dim = k_cache.shape[1:]
    pages, heads = page_table[:, None].long(), torch.arange(kv_heads, device=q.device)[:, None]

    def by_token(cache: Tensor) -> Tensor:
        return cache[pages, heads].flatten(2, 3)  # [sequence, head, token, HEAD_DIM]

    scores = q.unflatten(1, (kv_heads, -1)) @ by_token(k_cache).mT / math.sqrt(head_dim)
    is_stale = torch.arange(scores.shape[-1], device=q.device) >= lengths[:, None, None, None]
    return (scores.masked_fill(is_stale, -math.inf).softmax(-1) @ by_token(v_cache)).flatten(1, 2)
