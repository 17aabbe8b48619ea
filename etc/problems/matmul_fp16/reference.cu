// y[row][col] = the sum over k of x[row][k] * w[k][col]
constexpr int TILE = 32;
static_assert(M % TILE == 0 && N % TILE == 0 && K % TILE == 0);

__global__ void __launch_bounds__(TILE* TILE) matmul(Args a) {
  __shared__ double x_tile[TILE][TILE];
  __shared__ double w_tile[TILE][TILE];
  const int row = blockIdx.y * TILE + threadIdx.y;
  const int col = blockIdx.x * TILE + threadIdx.x;
  double sum = 0;
  for (int first = 0; first < K; first += TILE) {
    x_tile[threadIdx.y][threadIdx.x] = a.x[row * K + first + threadIdx.x];
    w_tile[threadIdx.y][threadIdx.x] = a.w[(first + threadIdx.y) * N + col];
    __syncthreads();
    for (int k = 0; k < TILE; ++k) sum += x_tile[threadIdx.y][k] * w_tile[k][threadIdx.x];
    __syncthreads();
  }
  a.y[row * N + col] = sum;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = {N / TILE, M / TILE}, .block = {TILE, TILE}}, a);
}
