// A block stages tiles of x and w in shared memory, and each warp multiplies its share on the
// tensor cores, summing in fp32.
// knob BLOCK_M: 128, 64, 256
// knob BLOCK_N: 128, 64
// knob BLOCK_K: 32, 64
// knob WARP_M: 32, 64
// knob WARP_N: 64, 32
#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int WARPS_N = BLOCK_N / WARP_N;
constexpr int WARPS = BLOCK_M / WARP_M * WARPS_N;
constexpr int THREADS = 32 * WARPS;
constexpr int PAD = 8;  // against bank conflicts

struct alignas(32) Tiles {
  __half x[BLOCK_M][BLOCK_K + PAD];
  __half w[BLOCK_K][BLOCK_N + PAD];
  float y[WARPS][16 * 16];  // on its way out, since a fragment's layout is opaque
};

static_assert(M % BLOCK_M == 0 && N % BLOCK_N == 0 && K % BLOCK_K == 0);
static_assert(THREADS <= 512, "the sums need more registers than so many threads have");
static_assert(sizeof(Tiles) <= 48 * 1024, "the tiles must fit shared memory");

template <int HEIGHT, int WIDTH>
__device__ void load_tile(__half (*tile)[WIDTH + PAD], const __half* source, int stride) {
  for (int i = 8 * threadIdx.x; i < HEIGHT * WIDTH; i += 8 * THREADS) {
    const int row = i / WIDTH;
    const int col = i % WIDTH;
    *reinterpret_cast<uint4*>(&tile[row][col]) =
        *reinterpret_cast<const uint4*>(source + row * stride + col);
  }
}

__global__ void __launch_bounds__(THREADS) matmul(Args a) {
  __shared__ Tiles tiles;
  const int warp = threadIdx.x / 32;
  const int warp_row = warp / WARPS_N * WARP_M;
  const int warp_col = warp % WARPS_N * WARP_N;
  const int block_row = blockIdx.y * BLOCK_M;
  const int block_col = blockIdx.x * BLOCK_N;

  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum[WARP_M / 16][WARP_N / 16];
#pragma unroll
  for (int i = 0; i < WARP_M / 16; ++i) {
#pragma unroll
    for (int j = 0; j < WARP_N / 16; ++j) wmma::fill_fragment(sum[i][j], 0.0f);
  }

  for (int first = 0; first < K; first += BLOCK_K) {
    load_tile<BLOCK_M, BLOCK_K>(tiles.x, a.x + block_row * K + first, K);
    load_tile<BLOCK_K, BLOCK_N>(tiles.w, a.w + first * N + block_col, N);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < BLOCK_K; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> x;
      wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> w[WARP_N / 16];
#pragma unroll
      for (int j = 0; j < WARP_N / 16; ++j) {
        wmma::load_matrix_sync(w[j], &tiles.w[k][warp_col + 16 * j], BLOCK_N + PAD);
      }
#pragma unroll
      for (int i = 0; i < WARP_M / 16; ++i) {
        wmma::load_matrix_sync(x, &tiles.x[warp_row + 16 * i][k], BLOCK_K + PAD);
#pragma unroll
        for (int j = 0; j < WARP_N / 16; ++j) wmma::mma_sync(sum[i][j], x, w[j], sum[i][j]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < WARP_M / 16; ++i) {
#pragma unroll
    for (int j = 0; j < WARP_N / 16; ++j) {
      __half* y = a.y + (block_row + warp_row + 16 * i) * N + block_col + warp_col + 16 * j;
      wmma::store_matrix_sync(tiles.y[warp], sum[i][j], 16, wmma::mem_row_major);
      __syncwarp();
      for (int at = threadIdx.x % 32; at < 16 * 16; at += 32) {
        y[at / 16 * N + at % 16] = __float2half(tiles.y[warp][at]);
      }
      __syncwarp();
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = {N / BLOCK_N, M / BLOCK_M}, .block = THREADS}, a);
}
