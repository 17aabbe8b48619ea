import functools
from collections.abc import Callable

import flashinfer
import torch
from torch import Tensor


@functools.cache
def workspace() -> torch.Tensor:
    return torch.zeros(256 << 20, dtype=torch.uint8, device="cuda")


def baseline(q: Tensor, k: Tensor, v: Tensor) -> Callable[[], Tensor]:
    batch, tokens, heads, head_dim = q.shape
    starts = torch.arange(batch + 1, dtype=torch.int32, device=q.device) * tokens
    wrapper = flashinfer.BatchPrefillWithRaggedKVCacheWrapper(workspace(), "NHD", backend="fa3")
    wrapper.plan(starts, starts, heads, k.shape[2], head_dim, causal=True, q_data_type=q.dtype)
    return functools.partial(wrapper.run, *(each.flatten(0, 1) for each in (q, k, v)))
