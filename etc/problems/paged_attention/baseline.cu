#include "attention.h"

void baseline(Args a, cudaStream_t stream) {
  const PagedCache cache{a.k_cache, a.v_cache, a.page_table, a.lengths, KV_HEADS, MAX_PAGES};
  launch_paged_attention(a.q, cache, a.SEQS, HEADS, a.out, stream);
}
