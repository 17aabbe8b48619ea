import functools
from collections.abc import Callable

import flashinfer
import torch
from reference import SCALE
from torch import Tensor


@functools.cache
def workspace() -> torch.Tensor:
    return torch.zeros(256 << 20, dtype=torch.uint8, device="cuda")


def planned(
    backend: str,
    q_latent: Tensor,
    q_rope: Tensor,
    latent_cache: Tensor,
    rope_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
) -> Callable[[], Tensor]:
    sequences, heads, latent = q_latent.shape
    _, page_tokens, rope = rope_cache.shape
    counts = (lengths + page_tokens - 1) // page_tokens
    in_use = torch.arange(page_table.shape[1], device=counts.device) < counts[:, None]
    wrapper = flashinfer.BatchMLAPagedAttentionWrapper(workspace(), backend=backend)
    wrapper.plan(
        qo_indptr=torch.arange(sequences + 1, dtype=torch.int32, device=counts.device),
        kv_indptr=torch.cat([counts.new_zeros(1), counts.cumsum(0)]).int(),
        kv_indices=page_table[in_use],
        kv_len_arr=lengths,
        num_heads=heads,
        head_dim_ckv=latent,
        head_dim_kpe=rope,
        page_size=page_tokens,
        causal=False,
        sm_scale=SCALE,
        q_data_type=q_latent.dtype,
        kv_data_type=latent_cache.dtype,
    )
    return lambda: wrapper.run(q_latent, q_rope, latent_cache, rope_cache)


fa2 = functools.partial(planned, "fa2")
fa3 = functools.partial(planned, "fa3")
