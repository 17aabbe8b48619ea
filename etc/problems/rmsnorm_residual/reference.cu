// summed = x + residual;  y = summed / sqrt(the row's mean of summed^2 + EPSILON) * weight
constexpr int THREADS = 256;
constexpr double EPSILON = 1e-6;

__global__ void rmsnorm_residual(Args a) {
  __shared__ double squares[THREADS];
  const int64_t row = static_cast<int64_t>(blockIdx.x) * HIDDEN;
  const auto sum_at = [&](int i) { return double{a.x[row + i]} + a.residual[row + i]; };

  squares[threadIdx.x] = 0;
  for (int i = threadIdx.x; i < HIDDEN; i += THREADS) squares[threadIdx.x] += sum_at(i) * sum_at(i);
  __syncthreads();
  for (int step = THREADS / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) squares[threadIdx.x] += squares[threadIdx.x + step];
    __syncthreads();
  }

  const double scale = 1 / sqrt(squares[0] / HIDDEN + EPSILON);
  for (int i = threadIdx.x; i < HIDDEN; i += THREADS) {
    a.summed[row + i] = sum_at(i);
    a.y[row + i] = sum_at(i) * scale * a.weight[i];
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, rmsnorm_residual, {.grid = TOKENS, .block = THREADS}, a);
}
