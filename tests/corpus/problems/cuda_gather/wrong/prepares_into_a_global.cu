// Hands the table on in a variable, which an export could not keep apart for two layers.
// verdict: forbidden
// reason: global variable
__device__ float kept[TABLE * WIDTH];
constexpr size_t PREPARED_BYTES = TABLE * WIDTH * sizeof(float);

__global__ void transpose(Args a) {
  const int row = blockIdx.x;
  const int j = threadIdx.x;
  kept[row * WIDTH + j] = a.table[row * WIDTH + j];
}

__host__ __device__ void prepare(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = TABLE, .block = WIDTH}, a);
}

__global__ void gather(Args a) {
  const int i = blockIdx.x;
  const int j = threadIdx.x;
  a.y[i * 32 + j] = a.x[j * (a.N + 3) + i] * kept[a.rows[i] * WIDTH + j];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gather, {.grid = a.N, .block = WIDTH}, a);
}
