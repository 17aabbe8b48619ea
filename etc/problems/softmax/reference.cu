// y[row][col] = exp(x[row][col]) / the sum over the row of exp(x)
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

__global__ void softmax(Args a) {
  const auto x = a.x + static_cast<int64_t>(blockIdx.x) * COLS;
  const auto y = a.y + static_cast<int64_t>(blockIdx.x) * COLS;

  double largest = -INFINITY;
  for (int i = threadIdx.x; i < COLS; i += THREADS) largest = fmax(largest, double{x[i]});
  largest = reduce(largest, [](double u, double v) { return fmax(u, v); });

  double total = 0;
  for (int i = threadIdx.x; i < COLS; i += THREADS) total += exp(x[i] - largest);
  total = reduce(total, [](double u, double v) { return u + v; });

  for (int i = threadIdx.x; i < COLS; i += THREADS) y[i] = exp(x[i] - largest) / total;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = THREADS}, a);
}
