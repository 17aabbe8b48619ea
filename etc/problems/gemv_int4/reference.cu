// y[row] = the sum over col of (weight - zero) * scale * x[col]. A byte of `weights` holds two
// columns, the even one in its low four bits. GROUP columns in a row share a zero and a scale.
__global__ void gemv(Args a) {
  const int row = blockIdx.x;
  double sum = 0;
  for (int col = threadIdx.x; col < COLS; col += 32) {
    const int weight = a.weights[row * (COLS / 2) + col / 2] >> (col % 2 * 4) & 15;
    const int group = row * (COLS / GROUP) + col / GROUP;
    sum += (weight - a.zeros[group]) * double{a.scales[group]} * a.x[col];
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xFFFFFFFF, sum, step);
  if (threadIdx.x == 0) a.y[row] = sum;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gemv, {.grid = ROWS, .block = 32}, a);
}
