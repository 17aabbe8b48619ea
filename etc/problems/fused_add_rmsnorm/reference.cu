// For each token: residual += x, then x = residual / sqrt(mean(residual^2) + epsilon) * weight.
constexpr int THREADS = 256;

__global__ void add_rmsnorm(Args a) {
  __shared__ double sums[THREADS];
  const auto x = a.x + static_cast<int64_t>(blockIdx.x) * X_STRIDE;
  const auto residual = a.residual + static_cast<int64_t>(blockIdx.x) * HIDDEN;

  double squares = 0;
  for (int i = threadIdx.x; i < HIDDEN; i += THREADS) {
    const double sum = double{x[i]} + double{residual[i]};
    squares += sum * sum;
  }
  sums[threadIdx.x] = squares;
  __syncthreads();
  for (int step = THREADS / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
    __syncthreads();
  }
  const double root = sqrt(sums[0] / HIDDEN + a.epsilon);

  for (int i = threadIdx.x; i < HIDDEN; i += THREADS) {
    const double sum = double{x[i]} + double{residual[i]};
    residual[i] = sum;
    x[i] = sum / root * a.weight[i];
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, add_rmsnorm, {.grid = a.TOKENS, .block = THREADS}, a);
}
