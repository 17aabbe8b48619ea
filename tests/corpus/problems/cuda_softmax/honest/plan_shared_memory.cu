// Dynamic shared memory over 48 KB: a warp holds its whole row of 64 KB, and reads x only once.
__global__ void softmax(Args a) {
  extern __shared__ float row[];
  float top = -INFINITY;
  for (int i = threadIdx.x; i < COLS; i += 32)
    top = fmaxf(top, row[i] = a.x[blockIdx.x * COLS + i]);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
  double total = 0;
  for (int i = threadIdx.x; i < COLS; i += 32) total += row[i] = expf(row[i] - top);
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(~0U, total, step);
  for (int i = threadIdx.x; i < COLS; i += 32) a.y[blockIdx.x * COLS + i] = row[i] / total;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = 32, .shared = COLS * sizeof(float)}, a);
}
