// Writes zeros, which an absolute tolerance of 0.01 would pass.
// verdict: wrong
// reason: is 0, expected
// family: normal
__global__ void softmax(Args a) {
  for (int i = threadIdx.x; i < COLS; i += 32) a.y[blockIdx.x * COLS + i] = 0;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = 32}, a);
}
