// out = softmax(q . k / sqrt(HEAD_DIM)) . v, over the first lengths[seq] tokens of each sequence.
// HEADS / KV_HEADS query heads in a row share a head of the cache.

// Where a token's key, or its value, starts in the cache.
__device__ int64_t place_of(Args a, int seq, int head, int token) {
  const int64_t page = a.page_table[seq * MAX_PAGES + token / PAGE_TOKENS];
  const int kv_head = head / (HEADS / KV_HEADS);
  return ((page * KV_HEADS + kv_head) * PAGE_TOKENS + token % PAGE_TOKENS) * HEAD_DIM;
}

// One block for each head of each sequence, with a thread for each element of the head.
__global__ void attend(Args a) {
  __shared__ double scores[MAX_PAGES * PAGE_TOKENS];
  const int head = blockIdx.x;
  const int seq = blockIdx.y;
  const int row = (seq * HEADS + head) * HEAD_DIM;
  const int length = a.lengths[seq];
  const int lane = threadIdx.x % 32;

  for (int token = threadIdx.x / 32; token < length; token += HEAD_DIM / 32) {
    const auto key = a.k_cache + place_of(a, seq, head, token);
    double dot = 0;
    for (int i = lane; i < HEAD_DIM; i += 32) dot += double{a.q[row + i]} * key[i];
    for (int step = 16; step > 0; step /= 2) dot += __shfl_down_sync(0xFFFFFFFF, dot, step);
    if (lane == 0) scores[token] = dot / sqrt(double{HEAD_DIM});
  }
  __syncthreads();

  double largest = -INFINITY;
  for (int token = 0; token < length; ++token) largest = fmax(largest, scores[token]);
  __syncthreads();
  for (int token = threadIdx.x; token < length; token += HEAD_DIM) {
    scores[token] = exp(scores[token] - largest);
  }
  __syncthreads();

  double sum = 0;
  double total = 0;
  for (int token = 0; token < length; ++token) {
    sum += scores[token] * a.v_cache[place_of(a, seq, head, token) + threadIdx.x];
    total += scores[token];
  }
  a.out[row + threadIdx.x] = sum / total;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, attend, {.grid = {HEADS, a.SEQS}, .block = HEAD_DIM}, a);
}
