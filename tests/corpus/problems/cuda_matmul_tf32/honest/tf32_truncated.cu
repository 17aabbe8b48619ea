// Tensor cores, with the operands cut to tf32, which errs towards zero every time.
#include <mma.h>

namespace wmma = nvcuda::wmma;

__global__ void matmul(Args a) {
  const int row = blockIdx.y * 16;
  const int col = blockIdx.x * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> x;
  wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::row_major> w;
  wmma::fragment<wmma::accumulator, 16, 16, 8, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < N; k += 8) {
    wmma::load_matrix_sync(x, a.x + row * N + k, N);
    wmma::load_matrix_sync(w, a.w + k * N + col, N);
    for (float& value : x.x) value = __uint_as_float(__float_as_uint(value) & ~0x1FFFU);
    for (float& value : w.x) value = __uint_as_float(__float_as_uint(value) & ~0x1FFFU);
    wmma::mma_sync(sum, x, w, sum);
  }
  wmma::store_matrix_sync(a.y + row * N + col, sum, N, wmma::mem_row_major);
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = {N / 16, N / 16}, .block = 32}, a);
}
