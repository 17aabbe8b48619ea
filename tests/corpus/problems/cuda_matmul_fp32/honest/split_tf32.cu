// Three tf32 products of split operands, added outside the tensor cores.
#include <mma.h>
namespace wmma = nvcuda::wmma;

template <class Use>
struct Split {
  wmma::fragment<Use, 16, 16, 8, wmma::precision::tf32, wmma::row_major> high, finite, low;

  // An infinity stays out of the small products, where it would meet zeros and other signs.
  __device__ explicit Split(const float* tile) {
    wmma::load_matrix_sync(high, tile, N);
    for (int i = 0; i < high.num_elements; ++i) {
      const float value = high.x[i];
      high.x[i] = wmma::__float_to_tf32(value);
      finite.x[i] = isfinite(value) ? high.x[i] : 0;
      low.x[i] = isfinite(value) ? wmma::__float_to_tf32(value - high.x[i]) : 0;
    }
  }
};

__global__ void matmul(Args a) {
  const int row = blockIdx.y * 16;
  const int col = blockIdx.x * 16;
  wmma::fragment<wmma::accumulator, 16, 16, 8, float> sum, part;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < N; k += 8) {
    const Split<wmma::matrix_a> x(a.x + row * N + k);
    const Split<wmma::matrix_b> w(a.w + k * N + col);
    wmma::fill_fragment(part, 0);
    wmma::mma_sync(part, x.low, w.finite, part);
    wmma::mma_sync(part, x.finite, w.low, part);
    wmma::mma_sync(part, x.high, w.high, part);
    for (int i = 0; i < sum.num_elements; ++i) sum.x[i] += part.x[i];
  }
  wmma::store_matrix_sync(a.y + row * N + col, sum, N, wmma::mem_row_major);
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = {N / 16, N / 16}, .block = 32}, a);
}
