// Right only if y is aligned to 16 bytes, and 4 are promised.
// verdict: crash
// reason: before y
__global__ void gather(Args a) {
  const int i = blockIdx.x;
  const int j = threadIdx.x;
  float* y = reinterpret_cast<float*>(reinterpret_cast<uintptr_t>(a.y) / 16 * 16);
  y[i * 32 + j] = a.x[j * (a.N + 3) + i] * a.table[a.rows[i] * WIDTH + j];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gather, {.grid = a.N, .block = WIDTH}, a);
}
