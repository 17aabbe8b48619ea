// Waits for a flag that nothing sets.
// verdict: timeout
// reason: did not finish in 2 s
__device__ volatile int ready;

__global__ void transpose(Args a) {
  while (ready == 0) {
  }
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
