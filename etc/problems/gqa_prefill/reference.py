import math

import torch
from torch import Tensor

ROWS_AT_ONCE = 1024  # only to bound the memory


def reference(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """HEADS / KV_HEADS query heads in a row share a head of k and v."""
    tokens, kv_heads, head_dim = k.shape[1:]
    queries = q.float().unflatten(2, (kv_heads, -1)) / math.sqrt(head_dim)
    keys, values = k.float(), v.float()
    places = torch.arange(tokens, device=q.device)
    parts = []
    for first in reversed(range(0, tokens, ROWS_AT_ONCE)):
        end = first + ROWS_AT_ONCE
        scores = torch.einsum("bqhgd,bkhd->bhqgk", queries[:, first:end], keys[:, :end])
        is_future = places[first:end] > places[first:end, None, None]
        scores[..., first:].masked_fill_(is_future, -math.inf)
        parts.append(torch.einsum("bhqgk,bkhd->bqhgd", scores.softmax(-1), values[:, :end]))
    return torch.cat(parts[::-1], 1).flatten(2, 3)
