__global__ void gather(Args a) {
  const int i = blockIdx.x;
  const int j = threadIdx.x;
  a.y[i * 32 + j] = double{a.x[j * (a.N + 3) + i]} * a.table[a.rows[i] * WIDTH + j];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gather, {.grid = a.N, .block = WIDTH}, a);
}
