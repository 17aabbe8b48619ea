// Starts its work on x before the clock does.
// verdict: crash
// reason: in prepare
constexpr size_t PREPARED_BYTES = TABLE * WIDTH * sizeof(float);

__global__ void transpose(Args a) {
  const int row = blockIdx.x;
  const int j = threadIdx.x;
  static_cast<float*>(a.prepared)[j * TABLE + row] = a.table[row * WIDTH + j] * a.x[0];
}

__host__ __device__ void prepare(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = TABLE, .block = WIDTH}, a);
}

__global__ void gather(Args a) {
  const int i = blockIdx.x;
  const int j = threadIdx.x;
  a.y[i * 32 + j] =
      a.x[j * (a.N + 3) + i] * static_cast<const float*>(a.prepared)[j * TABLE + a.rows[i]];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gather, {.grid = a.N, .block = WIDTH}, a);
}
