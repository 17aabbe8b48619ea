// loss[token] = log(the sum over the row of exp(logits)) - logits[token][labels[token]]
constexpr int THREADS = 256;

// Combines one value from each thread of the block, and gives every thread the result.
template <class Combine>
__device__ double reduce(double value, Combine combine) {
  __shared__ double values[THREADS];
  values[threadIdx.x] = value;
  __syncthreads();
  for (int step = THREADS / 2; step > 0; step /= 2) {
    if (threadIdx.x < step)
      values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + step]);
    __syncthreads();
  }
  const double result = values[0];
  __syncthreads();
  return result;
}

__global__ void cross_entropy(Args a) {
  const auto row = a.logits + static_cast<int64_t>(blockIdx.x) * VOCABULARY;

  double largest = -INFINITY;
  for (int i = threadIdx.x; i < VOCABULARY; i += THREADS) largest = fmax(largest, double{row[i]});
  largest = reduce(largest, [](double u, double v) { return fmax(u, v); });

  double total = 0;
  for (int i = threadIdx.x; i < VOCABULARY; i += THREADS) total += exp(row[i] - largest);
  total = reduce(total, [](double u, double v) { return u + v; });

  if (threadIdx.x == 0) a.loss[blockIdx.x] = log(total) + (largest - row[a.labels[blockIdx.x]]);
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, cross_entropy, {.grid = TOKENS, .block = THREADS}, a);
}
