__global__ void add_up(Args a, double* total) {
  double sum = 0;
  for (int i = threadIdx.x; i < N; i += 32) sum += a.x[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) *total = sum;
}

__global__ void subtract(Args a, const double* total) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  a.y[i] = a.x[i] - *total / N;
}

__host__ __device__ void plan(Plan& p, Args a) {
  double* total = p.workspace<double>(1);
  LAUNCH(p, add_up, {.grid = 1, .block = 32}, a, total);
  LAUNCH(p, subtract, {.grid = N / 256, .block = 256}, a, total);
}
