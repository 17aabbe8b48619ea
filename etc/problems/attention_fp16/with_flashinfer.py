import flashinfer
import torch


def baseline(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    """The batch as more heads of one sequence, with the tokens first. Nothing is copied."""
    by_token = [each.flatten(0, 1).transpose(0, 1) for each in (q, k, v)]
    return flashinfer.single_prefill_with_kv_cache(*by_token, backend="fa3").transpose(0, 1)
