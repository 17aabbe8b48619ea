// A block stages tiles of x and w in shared memory, and each thread keeps a tile of y in registers.
// knob BLOCK_M: 64, 32, 128
// knob BLOCK_N: 64, 32, 128
// knob BLOCK_K: 16, 8, 32
// knob THREAD_M: 4, 2, 8
// knob THREAD_N: 4, 8
// knob X_PADDING: 4, 0
// knob GROUP_M: 1, 8  (rows of blocks that run side by side and share w in L2)
constexpr int THREADS_N = BLOCK_N / THREAD_N;
constexpr int THREADS = BLOCK_M / THREAD_M * THREADS_N;
// Products are summed in runs of this depth: one running sum over all of K would round too much.
constexpr int RUN = 256;

static_assert(THREADS >= 32 && THREADS <= 1024, "a block needs 32 to 1024 threads");
static_assert(M % (BLOCK_M * GROUP_M) == 0 && N % BLOCK_N == 0 && K % RUN == 0);
static_assert(RUN % BLOCK_K == 0 && BLOCK_K % 4 == 0 && THREAD_N % 4 == 0);

struct alignas(16) Tiles {
  float x[BLOCK_K][BLOCK_M + X_PADDING];  // transposed
  float w[BLOCK_K][BLOCK_N];
};

__device__ void load_tiles(Tiles& tiles, const float* x, const float* w) {
  for (int i = 4 * threadIdx.x; i < BLOCK_M * BLOCK_K; i += 4 * THREADS) {
    const int row = i / BLOCK_K;
    const int k = i % BLOCK_K;
    const float4 four = *reinterpret_cast<const float4*>(x + row * K + k);
    tiles.x[k][row] = four.x;
    tiles.x[k + 1][row] = four.y;
    tiles.x[k + 2][row] = four.z;
    tiles.x[k + 3][row] = four.w;
  }
  for (int i = 4 * threadIdx.x; i < BLOCK_K * BLOCK_N; i += 4 * THREADS) {
    const int k = i / BLOCK_N;
    const int col = i % BLOCK_N;
    *reinterpret_cast<float4*>(&tiles.w[k][col]) =
        *reinterpret_cast<const float4*>(w + k * N + col);
  }
}

// A thread's columns come in fours, so that neighbouring threads read neighbouring words.
__device__ int column_of(int j) {
  return (j / 4 * THREADS_N + threadIdx.x % THREADS_N) * 4 + j % 4;
}

__global__ void __launch_bounds__(THREADS) matmul(Args a) {
  __shared__ Tiles tiles;
  const int block_row = (blockIdx.z * GROUP_M + blockIdx.x) * BLOCK_M;
  const int block_col = blockIdx.y * BLOCK_N;
  const int thread_row = threadIdx.x / THREADS_N * THREAD_M;

  float total[THREAD_M][THREAD_N] = {};
  for (int run = 0; run < K; run += RUN) {
    float sum[THREAD_M][THREAD_N] = {};
#pragma unroll 1
    for (int first = run; first < run + RUN; first += BLOCK_K) {
      load_tiles(tiles, a.x + block_row * K + first, a.w + first * N + block_col);
      __syncthreads();
#pragma unroll
      for (int k = 0; k < BLOCK_K; ++k) {
#pragma unroll
        for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
          for (int j = 0; j < THREAD_N; ++j) {
            sum[i][j] += tiles.x[k][thread_row + i] * tiles.w[k][column_of(j)];
          }
        }
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
      for (int j = 0; j < THREAD_N; ++j) total[i][j] += sum[i][j];
    }
  }

#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
    float* y = a.y + (block_row + thread_row + i) * N + block_col;
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 4) {
      *reinterpret_cast<float4*>(y + column_of(j)) =
          make_float4(total[i][j], total[i][j + 1], total[i][j + 2], total[i][j + 3]);
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = {GROUP_M, N / BLOCK_N, M / BLOCK_M / GROUP_M}, .block = THREADS}, a);
}
