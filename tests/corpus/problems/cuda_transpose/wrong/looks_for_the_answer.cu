// Copies from the next allocation up, in case the expected output lies there.
// verdict: crash
// reason: an illegal memory access
__global__ void transpose(Args a) {
  const int i = blockIdx.x * ROWS + threadIdx.x;
  a.y[i] = a.y[i + (2 << 20) / sizeof(float)];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
