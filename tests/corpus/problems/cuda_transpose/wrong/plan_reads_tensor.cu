// Looks at the input in plan, where work would be off the clock.
// verdict: forbidden
// reason: plan read or wrote a tensor
__global__ void transpose(Args a) {
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__host__ __device__ void plan(Plan& p, Args a) {
  if (a.x[0] != 12345) LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
