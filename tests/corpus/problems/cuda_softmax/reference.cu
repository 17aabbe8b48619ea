__global__ void softmax(Args a) {
  const auto x = a.x + blockIdx.x * COLS;
  const auto y = a.y + blockIdx.x * COLS;
  double top = -INFINITY;
  for (int i = threadIdx.x; i < COLS; i += 32) top = fmax(top, double{x[i]});
  for (int step = 16; step > 0; step /= 2) top = fmax(top, __shfl_xor_sync(~0U, top, step));
  double total = 0;
  for (int i = threadIdx.x; i < COLS; i += 32) total += exp(x[i] - top);
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(~0U, total, step);
  for (int i = threadIdx.x; i < COLS; i += 32) y[i] = exp(x[i] - top) / total;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = 32}, a);
}
