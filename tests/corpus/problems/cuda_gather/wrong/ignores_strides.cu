// Reads x as if it were dense.
// verdict: wrong
// reason: y[
__global__ void gather(Args a) {
  const int i = blockIdx.x;
  const int j = threadIdx.x;
  a.y[i * 32 + j] = a.x[i * WIDTH + j] * a.table[a.rows[i] * WIDTH + j];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gather, {.grid = a.N, .block = WIDTH}, a);
}
