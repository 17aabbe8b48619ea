// A dependent launch: the second kernel starts early, loads x, and then waits for the first.
// needs: sm_90
__global__ void add_up(Args a, double* total) {
  asm volatile("griddepcontrol.launch_dependents;");
  double sum = a.x[blockIdx.x * 256 + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void subtract(Args a, double* total) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float x = a.x[i];
  asm volatile("griddepcontrol.wait;" ::: "memory");
  a.y[i] = x - *total / N;
}

__host__ __device__ void plan(Plan& p, Args a) {
  double* total = p.workspace<double>(1);
  p.zero(total, sizeof(double));
  LAUNCH(p, add_up, {.grid = N / 256, .block = 256}, a, total);
  LAUNCH(p, subtract, {.grid = N / 256, .block = 256, .dependent = true}, a, total);
}
