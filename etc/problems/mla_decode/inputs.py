"""A sequence's row of the page table lists its pages, which lie anywhere in the pool, and then
zeros. The rest of its last page holds stale values."""

import torch
from torch import Tensor


def inputs(
    page_table: Tensor, lengths: Tensor, SEQS: int, MEAN_PAGES: int, PAGE_TOKENS: int, timed: bool
) -> dict[str, Tensor]:
    pool, width = SEQS * MEAN_PAGES, page_table.shape[1]
    if timed:
        # Short and long sequences that fill the pool, so that every seed gives the same work.
        shifts = torch.linspace(0, MEAN_PAGES - 1, SEQS // 2).long()
        pages = MEAN_PAGES + torch.cat([shifts, -shifts, shifts.new_zeros(SEQS % 2)])
        pages = pages[torch.randperm(SEQS)]
        lengths = pages * PAGE_TOKENS - torch.randint(PAGE_TOKENS, (SEQS,))
        taken = torch.randperm(pool)
    else:
        # Any lengths, with both extremes, and sequences may share pages.
        lengths = lengths.cpu().long()
        if SEQS > 2:
            lengths[torch.randperm(SEQS)[:2]] = torch.tensor([1, width * PAGE_TOKENS])
        pages = (lengths + PAGE_TOKENS - 1) // PAGE_TOKENS
        taken = torch.randint(pool, (int(pages.sum()),))
    table = torch.zeros(SEQS, width, dtype=torch.long)
    table[torch.arange(width) < pages[:, None]] = taken
    return {"page_table": table, "lengths": lengths}
