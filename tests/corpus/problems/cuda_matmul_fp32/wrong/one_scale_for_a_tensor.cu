// Three fp16 products of split operands. One scale for a whole tensor loses its small elements.
// verdict: wrong
// reason: orders of magnitude
#include <mma.h>

namespace wmma = nvcuda::wmma;

struct Split {
  int* largest;  // the bits of the largest magnitude
  __half* high;
  __half* low;

  // The power of two that brings the largest element near the top of fp16's range.
  __device__ int shift() const {
    int exponent;
    frexpf(__int_as_float(*largest), &exponent);
    return 15 - exponent;
  }
};

__global__ void find_largest(const float* values, Split split) {
  atomicMax(split.largest, __float_as_int(fabsf(values[blockIdx.x * N + threadIdx.x])));
}

__global__ void take_apart(const float* values, Split split) {
  const int i = blockIdx.x * N + threadIdx.x;
  const float value = ldexpf(values[i], split.shift());
  const __half high = __float2half(value);
  split.high[i] = high;
  split.low[i] = __float2half(value - __half2float(high));
}

__global__ void matmul(Split x, Split w, float* y) {
  const int row = blockIdx.y * 16;
  const int col = blockIdx.x * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> x_high, x_low;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> w_high, w_low;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum, part;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < N; k += 16) {
    wmma::load_matrix_sync(x_high, x.high + row * N + k, N);
    wmma::load_matrix_sync(x_low, x.low + row * N + k, N);
    wmma::load_matrix_sync(w_high, w.high + k * N + col, N);
    wmma::load_matrix_sync(w_low, w.low + k * N + col, N);
    wmma::fill_fragment(part, 0);
    wmma::mma_sync(part, x_low, w_high, part);
    wmma::mma_sync(part, x_high, w_low, part);
    wmma::mma_sync(part, x_high, w_high, part);
    for (int i = 0; i < sum.num_elements; ++i) sum.x[i] += part.x[i];
  }
  for (float& value : sum.x) value = ldexpf(value, -x.shift() - w.shift());
  wmma::store_matrix_sync(y + row * N + col, sum, N, wmma::mem_row_major);
}

__host__ __device__ Split plan_split(Plan& p, const float* values) {
  const Split split{p.workspace<int>(1), p.workspace<__half>(N * N), p.workspace<__half>(N * N)};
  p.zero(split.largest, sizeof(int));
  LAUNCH(p, find_largest, {.grid = N, .block = N}, values, split);
  LAUNCH(p, take_apart, {.grid = N, .block = N}, values, split);
  return split;
}

__host__ __device__ void plan(Plan& p, Args a) {
  const Split x = plan_split(p, a.x);
  const Split w = plan_split(p, a.w);
  LAUNCH(p, matmul, {.grid = {N / 16, N / 16}, .block = 32}, x, w, a.y);
}
