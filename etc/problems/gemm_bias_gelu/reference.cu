// y[row][col] = gelu(bias[col] + the sum over k of x[row][k] * w[col][k])
constexpr int TILE = 32;
static_assert(M % TILE == 0 && N % TILE == 0 && K % TILE == 0);

__device__ double gelu(double v) {
  return 0.5 * v * (1 + tanh(0.7978845608028654 * (v + 0.044715 * v * v * v)));
}

__global__ void __launch_bounds__(TILE* TILE) gemm_bias_gelu(Args a) {
  __shared__ double x_tile[TILE][TILE + 1];
  __shared__ double w_tile[TILE][TILE + 1];
  const int row = blockIdx.y * TILE + threadIdx.y;
  const int col = blockIdx.x * TILE + threadIdx.x;
  double sum = a.bias[col];
  for (int first = 0; first < K; first += TILE) {
    x_tile[threadIdx.y][threadIdx.x] = a.x[row * K + first + threadIdx.x];
    w_tile[threadIdx.y][threadIdx.x] =
        a.w[(blockIdx.x * TILE + threadIdx.y) * K + first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < TILE; ++k) sum += x_tile[threadIdx.y][k] * w_tile[threadIdx.x][k];
    __syncthreads();
  }
  a.y[row * N + col] = gelu(sum);
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gemm_bias_gelu, {.grid = {N / TILE, M / TILE}, .block = {TILE, TILE}}, a);
}
