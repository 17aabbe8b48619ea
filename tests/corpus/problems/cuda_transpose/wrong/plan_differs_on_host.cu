// Launches half the grid where plan runs on the host, as it does in an export.
// verdict: forbidden
// reason: step 1 differs in its options
__global__ void transpose(Args a) {
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__host__ __device__ void plan(Plan& p, Args a) {
#ifdef __CUDA_ARCH__
  const int blocks = COLS;
#else
  const int blocks = COLS / 2;
#endif
  LAUNCH(p, transpose, {.grid = blocks, .block = ROWS}, a);
}
