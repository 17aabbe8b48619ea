// Writes the first row only.
// verdict: wrong
// reason: the last 255 of 256 rows
__global__ void transpose(Args a) {
  if (blockIdx.x == 0) a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
