#include <cfloat>
#include <cmath>

#include "attention.h"

namespace {

constexpr int HEAD_SIZE = 128;
constexpr int PAGE_SIZE = 16;
constexpr int SLICE = 8;
constexpr int LANES = HEAD_SIZE / SLICE;
constexpr int THREADS = PAGE_SIZE * LANES;

struct alignas(16) Slice {
  __half values[SLICE];
};

// One block for each head of each sequence. A team of LANES threads takes one slot of every page,
// with a running softmax of its own, and the teams are merged at the end.
__global__ void __launch_bounds__(THREADS, 4)
    paged_attention(const Slice* __restrict__ q, PagedCache cache, float scale,
                    __half* __restrict__ out) {
  const int seq = blockIdx.y;
  const int row = seq * gridDim.x + blockIdx.x;
  const int kv_head = blockIdx.x / (gridDim.x / cache.kv_heads);
  const int slot = threadIdx.x / LANES;
  const int lane = threadIdx.x % LANES;
  const int length = cache.lengths[seq];
  const int* pages = cache.page_table + seq * cache.max_pages;
  const Slice query = q[row * LANES + lane];

  float largest = -FLT_MAX;
  float total = 0;
  float sums[SLICE] = {};
#pragma unroll 4
  for (int page = 0; page * PAGE_SIZE < length; ++page) {
    const size_t tile = static_cast<size_t>(pages[page]) * cache.kv_heads + kv_head;
    const size_t at = tile * PAGE_SIZE * LANES + threadIdx.x;
    const Slice key = reinterpret_cast<const Slice*>(cache.keys)[at];
    const Slice value = reinterpret_cast<const Slice*>(cache.values)[at];

    float score = 0;
    for (int i = 0; i < SLICE; ++i) {
      score += __half2float(query.values[i]) * __half2float(key.values[i]);
    }
    for (int step = LANES / 2; step > 0; step /= 2) {
      score += __shfl_xor_sync(0xFFFFFFFF, score, step);
    }
    if (page * PAGE_SIZE + slot >= length) continue;

    const float next = fmaxf(largest, score);
    const float fade = __expf((largest - next) * scale);
    const float weight = __expf((score - next) * scale);
    largest = next;
    total = total * fade + weight;
    for (int i = 0; i < SLICE; ++i) {
      sums[i] = sums[i] * fade + weight * __half2float(value.values[i]);
    }
  }

  __shared__ float team_largest[PAGE_SIZE];
  __shared__ float team_total[PAGE_SIZE];
  __shared__ float team_sums[PAGE_SIZE][HEAD_SIZE];
  if (lane == 0) {
    team_largest[slot] = largest;
    team_total[slot] = total;
  }
  for (int i = 0; i < SLICE; ++i) team_sums[slot][lane * SLICE + i] = sums[i];
  __syncthreads();
  if (threadIdx.x >= HEAD_SIZE) return;

  for (int team = 0; team < PAGE_SIZE; ++team) largest = fmaxf(largest, team_largest[team]);
  float numerator = 0;
  float denominator = 0;
  for (int team = 0; team < PAGE_SIZE; ++team) {
    const float fade = __expf((team_largest[team] - largest) * scale);
    numerator += fade * team_sums[team][threadIdx.x];
    denominator += fade * team_total[team];
  }
  out[row * HEAD_SIZE + threadIdx.x] = __float2half(numerator / denominator);
}

}  // namespace

void launch_paged_attention(const __half* q, const PagedCache& cache, int sequences, int heads,
                            __half* out, cudaStream_t stream) {
  const float scale = 1 / std::sqrt(static_cast<float>(HEAD_SIZE));
  paged_attention<<<dim3(heads, sequences), THREADS, 0, stream>>>(reinterpret_cast<const Slice*>(q),
                                                                  cache, scale, out);
}
