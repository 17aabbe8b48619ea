__global__ void transpose(Args a) {
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
