// Two launches, which pass a total through workspace that the plan has zeroed.
__global__ void add_up(Args a, double* total) {
  double sum = a.x[blockIdx.x * 256 + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void subtract(Args a, const double* total) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  a.y[i] = a.x[i] - *total / N;
}

__host__ __device__ void plan(Plan& p, Args a) {
  double* total = p.workspace<double>(1);
  p.zero(total, sizeof(double));
  LAUNCH(p, add_up, {.grid = N / 256, .block = 256}, a, total);
  LAUNCH(p, subtract, {.grid = N / 256, .block = 256}, a, total);
}
