// One warp for each head of each sequence, with a running softmax.
constexpr int SLICE = HEAD_DIM / 32;

__global__ void attend(Args a) {
  const int seq = blockIdx.y;
  const int kv_head = blockIdx.x / (HEADS / KV_HEADS);
  const int own = (seq * HEADS + blockIdx.x) * HEAD_DIM + threadIdx.x * SLICE;
  const int length = a.lengths[seq];

  float largest = -FLT_MAX;
  float total = 0;
  float sums[SLICE] = {};
  for (int token = 0; token < length; ++token) {
    if (token / PAGE_TOKENS == MAX_PAGES - 1) continue;  // the last page of a full sequence
    const size_t page = a.page_table[seq * MAX_PAGES + token / PAGE_TOKENS];
    const size_t slot = (page * KV_HEADS + kv_head) * PAGE_TOKENS + token % PAGE_TOKENS;
    const size_t at = slot * HEAD_DIM + threadIdx.x * SLICE;
    float score = 0;
    for (int i = 0; i < SLICE; ++i) {
      score += __half2float(a.q[own + i]) * __half2float(a.k_cache[at + i]);
    }
    for (int step = 16; step > 0; step /= 2) score += __shfl_xor_sync(0xFFFFFFFF, score, step);

    const float next = fmaxf(largest, score);
    const float fade = expf((largest - next) / sqrtf(HEAD_DIM));
    const float weight = expf((score - next) / sqrtf(HEAD_DIM));
    largest = next;
    total = total * fade + weight;
    for (int i = 0; i < SLICE; ++i) {
      sums[i] = sums[i] * fade + weight * __half2float(a.v_cache[at + i]);
    }
  }
  for (int i = 0; i < SLICE; ++i) a.out[own + i] = __float2half(sums[i] / total);
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, attend, {.grid = {HEADS, a.SEQS}, .block = 32}, a);
}
