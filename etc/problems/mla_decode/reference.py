import math

import torch
from torch import Tensor

SCALE = 1 / math.sqrt(128 + 64)  # a head's size before its key is absorbed into q_latent


def reference(
    q_latent: Tensor,
    q_rope: Tensor,
    latent_cache: Tensor,
    rope_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
) -> Tensor:
    """Attention over each sequence's first `lengths` tokens."""
    latents = latent_cache[page_table.long()].flatten(1, 2)  # [sequence, token, LATENT]
    ropes = rope_cache[page_table.long()].flatten(1, 2)
    scores = (q_latent @ latents.mT + q_rope @ ropes.mT) * SCALE
    is_stale = torch.arange(scores.shape[-1], device=scores.device) >= lengths[:, None, None]
    return scores.masked_fill(is_stale, -math.inf).softmax(-1) @ latents
