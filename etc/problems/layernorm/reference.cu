// y = (x - mean) / sqrt(variance + EPSILON) * weight + bias, with the mean and the (biased)
// variance taken over all the features of one sample.
constexpr int FEATURES = CHANNELS * HEIGHT * WIDTH;
constexpr double EPSILON = 1e-5;
constexpr int THREADS = 1024;

// Adds one value from each thread of the block, and gives every thread the result.
__device__ double block_sum(double value) {
  __shared__ double values[THREADS];
  values[threadIdx.x] = value;
  __syncthreads();
  for (int step = THREADS / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) values[threadIdx.x] += values[threadIdx.x + step];
    __syncthreads();
  }
  const double result = values[0];
  __syncthreads();
  return result;
}

__global__ void __launch_bounds__(THREADS) layernorm(Args a) {
  const auto x = a.x + static_cast<int64_t>(blockIdx.x) * FEATURES;
  const auto y = a.y + static_cast<int64_t>(blockIdx.x) * FEATURES;

  double sum = 0;
  for (int i = threadIdx.x; i < FEATURES; i += THREADS) sum += x[i];
  const double mean = block_sum(sum) / FEATURES;

  double squares = 0;
  for (int i = threadIdx.x; i < FEATURES; i += THREADS) squares += (x[i] - mean) * (x[i] - mean);
  const double scale = 1 / sqrt(block_sum(squares) / FEATURES + EPSILON);

  for (int i = threadIdx.x; i < FEATURES; i += THREADS) {
    y[i] = (x[i] - mean) * scale * a.weight[i] + a.bias[i];
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, layernorm, {.grid = BATCH, .block = THREADS}, a);
}
