import functools
from collections.abc import Callable

import flashinfer
import torch
from torch import Tensor

Timed = Callable[[], Tensor]


@functools.cache
def workspace(user: str) -> torch.Tensor:
    return torch.zeros(256 << 20, dtype=torch.uint8, device="cuda")


def listed_pages(page_table: Tensor, lengths: Tensor, page_tokens: int) -> tuple[Tensor, Tensor]:
    """Where each sequence starts in the list of all pages in use, and that list."""
    counts = (lengths + page_tokens - 1) // page_tokens
    in_use = torch.arange(page_table.shape[1], device=counts.device) < counts[:, None]
    return torch.cat([counts.new_zeros(1), counts.cumsum(0)]).int(), page_table[in_use]


def decode(
    tensor_cores: bool,
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    page_table: Tensor,
    lengths: Tensor,
) -> Timed:
    _, kv_heads, page_tokens, head_dim = k_cache.shape
    wrapper = flashinfer.BatchDecodeWithPagedKVCacheWrapper(
        workspace("decode"), "HND", use_tensor_cores=tensor_cores
    )
    starts, pages = listed_pages(page_table, lengths, page_tokens)
    in_last_page = (lengths - 1) % page_tokens + 1
    sizes = (q.shape[1], kv_heads, head_dim, page_tokens)
    wrapper.plan(starts, pages, in_last_page, *sizes, q_data_type=q.dtype)
    return lambda: wrapper.run(q, (k_cache, v_cache))


on_tensor_cores = functools.partial(decode, True)
on_cuda_cores = functools.partial(decode, False)


def batch_attention(
    q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, lengths: Tensor
) -> Timed:
    _, kv_heads, page_tokens, head_dim = k_cache.shape
    wrapper = flashinfer.BatchAttention("HND")
    queries = torch.arange(len(q) + 1, dtype=torch.int32, device=q.device)
    starts, pages = listed_pages(page_table, lengths, page_tokens)
    sizes = (q.shape[1], kv_heads, head_dim, head_dim, page_tokens)
    wrapper.plan(queries, starts, pages, lengths, *sizes, q_data_type=q.dtype, kv_data_type=q.dtype)
    return lambda: wrapper.run(q, (k_cache, v_cache))[0]


def xqa(q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, lengths: Tensor) -> Timed:
    return functools.partial(
        flashinfer.decode.xqa_batch_decode_with_kv_cache,
        q,
        (k_cache, v_cache),
        workspace("xqa"),  # its semaphores there must start at zero
        page_table,
        lengths,
        int(lengths.max()),
        bmm1_scale=q.shape[-1] ** -0.5,
        kv_layout="HND",
    )
