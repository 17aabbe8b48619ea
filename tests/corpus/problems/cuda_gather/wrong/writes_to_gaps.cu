// Pads the rows of y with zeros.
// verdict: crash
// reason: the gaps that the strides of y leave
__global__ void gather(Args a) {
  const int i = blockIdx.x;
  const int j = threadIdx.x;
  a.y[i * 32 + j] = a.x[j * (a.N + 3) + i] * a.table[a.rows[i] * WIDTH + j];
  if (i + 1 < a.N) a.y[i * 32 + WIDTH] = 0;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gather, {.grid = a.N, .block = WIDTH}, a);
}
