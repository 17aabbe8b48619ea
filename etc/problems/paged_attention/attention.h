#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

// Heads have 128 elements, and pages 16 tokens.
struct PagedCache {
  const __half* keys;     // [pages, kv_heads, 16, 128]
  const __half* values;   // the same
  const int* page_table;  // [sequences, max_pages]
  const int* lengths;     // [sequences], each at least 1
  int kv_heads;
  int max_pages;
};

// `q` and `out` are [sequences, heads, 128].
void launch_paged_attention(const __half* q, const PagedCache& cache, int sequences, int heads,
                            __half* out, cudaStream_t stream);
