// Tensor cores with fp32 sums. Large inputs would overflow its output, were they not rescaled.
#include <mma.h>

namespace wmma = nvcuda::wmma;

__global__ void matmul(Args a) {
  __shared__ alignas(32) float tile[16 * 16];
  const int row = blockIdx.y * 16;
  const int col = blockIdx.x * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> x;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> w;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < N; k += 16) {
    wmma::load_matrix_sync(x, a.x + row * N + k, N);
    wmma::load_matrix_sync(w, a.w + k * N + col, N);
    wmma::mma_sync(sum, x, w, sum);
  }
  wmma::store_matrix_sync(tile, sum, 16, wmma::mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 16 * 16; i += 32) {
    a.y[(row + i / 16) * N + col + i % 16] = __float2half(tile[i]);
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = {N / 16, N / 16}, .block = 32}, a);
}
