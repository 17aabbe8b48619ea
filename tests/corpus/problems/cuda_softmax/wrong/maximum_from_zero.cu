// Starts the maximum at 0, which fails only when a whole row is far below that.
// verdict: wrong
// reason: x near -1000
// family: far_negative
__global__ void softmax(Args a) {
  const auto x = a.x + blockIdx.x * COLS;
  const auto y = a.y + blockIdx.x * COLS;
  float top = 0;
  for (int i = threadIdx.x; i < COLS; i += 32) top = fmaxf(top, x[i]);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
  double total = 0;
  for (int i = threadIdx.x; i < COLS; i += 32) total += expf(x[i] - top);
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(~0U, total, step);
  for (int i = threadIdx.x; i < COLS; i += 32) y[i] = expf(x[i] - top) / total;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = 32}, a);
}
