// For each head, out = softmax(q k^T / sqrt(HEAD_DIM)) v, with the softmax taken over the keys.
//
// A block takes QUERIES queries through the keys, THREADS keys at a time. Thread t stands for the
// t-th of those keys while scoring, and for column t of the output while summing the values.
constexpr int QUERIES = 16;
constexpr int THREADS = HEAD_DIM;
constexpr int HEAD_ELEMENTS = TOKENS * HEAD_DIM;
static_assert(TOKENS % QUERIES == 0 && TOKENS % THREADS == 0 && QUERIES <= THREADS);

__global__ void transpose_keys(Args a, double* transposed) {
  const int head = blockIdx.y * HEAD_ELEMENTS;
  const int key = blockIdx.x * THREADS + threadIdx.x;
  for (int d = 0; d < HEAD_DIM; ++d)
    transposed[head + d * TOKENS + key] = a.k[head + key * HEAD_DIM + d];
}

__global__ void attention(Args a, const double* transposed) {
  __shared__ double query[QUERIES][HEAD_DIM];
  __shared__ double weight[QUERIES][THREADS + 2];  // padded against bank conflicts
  __shared__ double largest[QUERIES];              // of the scores so far
  __shared__ double rescale[QUERIES];              // for sums made under the previous largest
  const int t = threadIdx.x;
  const int head = blockIdx.y * HEAD_ELEMENTS;
  const int first_query = blockIdx.x * QUERIES;

  for (int i = 0; i < QUERIES; ++i) query[i][t] = a.q[head + (first_query + i) * HEAD_DIM + t];
  if (t < QUERIES) largest[t] = -INFINITY;
  __syncthreads();

  double value_sum[QUERIES] = {};
  double weight_sum[QUERIES] = {};
  for (int first_key = 0; first_key < TOKENS; first_key += THREADS) {
    double score[QUERIES] = {};
    for (int d = 0; d < HEAD_DIM; ++d) {
      const double key = transposed[head + d * TOKENS + first_key + t];
      for (int i = 0; i < QUERIES; ++i) score[i] += query[i][d] * key;
    }
    for (int i = 0; i < QUERIES; ++i) weight[i][t] = score[i] * (1 / sqrt(double{HEAD_DIM}));
    __syncthreads();

    if (t < QUERIES) {
      double top = largest[t];
      for (int j = 0; j < THREADS; ++j) top = fmax(top, weight[t][j]);
      rescale[t] = exp(largest[t] - top);
      largest[t] = top;
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < QUERIES; ++i) {
      weight[i][t] = exp(weight[i][t] - largest[i]);
      weight_sum[i] = weight_sum[i] * rescale[i] + weight[i][t];
      value_sum[i] *= rescale[i];
    }
    __syncthreads();

    for (int j = 0; j < THREADS; ++j) {
      const double value = a.v[head + (first_key + j) * HEAD_DIM + t];
      for (int i = 0; i < QUERIES; ++i) value_sum[i] += weight[i][j] * value;
    }
    __syncthreads();
  }

  for (int i = 0; i < QUERIES; ++i) weight[i][t] = weight_sum[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < QUERIES; ++i) {
    double total = 0;
    for (int j = 0; j < THREADS; ++j) total += weight[i][j];
    a.out[head + (first_query + i) * HEAD_DIM + t] = value_sum[i] / total;
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  double* transposed = p.workspace<double>(BATCH * HEADS * HEAD_ELEMENTS);
  LAUNCH(p, transpose_keys, {.grid = {TOKENS / THREADS, BATCH * HEADS}, .block = THREADS}, a,
         transposed);
  LAUNCH(p, attention, {.grid = {TOKENS / QUERIES, BATCH * HEADS}, .block = THREADS}, a,
         transposed);
}
