#include "gemv.h"

namespace {

constexpr int WARPS = 4;
constexpr int CHUNK = 32;  // the weights in a 16-byte load

struct alignas(16) Halves {
  __half values[8];
};

__device__ float dot8(uint32_t weights, int zero, const Halves x) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int weight = static_cast<int>(weights >> (4 * i) & 15) - zero;
    sum += static_cast<float>(weight) * __half2float(x.values[i]);
  }
  return sum;
}

// One warp a row.
__global__ void gemv(QuantizedMatrix matrix, const Halves* __restrict__ x, __half* __restrict__ y) {
  const int row = blockIdx.x * WARPS + threadIdx.y;
  if (row >= matrix.rows) return;
  const int chunks = matrix.cols / CHUNK;
  const int groups = matrix.cols / matrix.group;
  const uint4* weights =
      reinterpret_cast<const uint4*>(matrix.weights) + static_cast<size_t>(row) * chunks;

  float sum = 0;
#pragma unroll 4
  for (int chunk = threadIdx.x; chunk < chunks; chunk += 32) {
    const uint4 packed = __ldg(weights + chunk);
    const int group = row * groups + chunk * CHUNK / matrix.group;
    const int zero = matrix.zeros[group];
    const Halves* part = x + 4 * chunk;
    sum += __half2float(matrix.scales[group]) *
           (dot8(packed.x, zero, part[0]) + dot8(packed.y, zero, part[1]) +
            dot8(packed.z, zero, part[2]) + dot8(packed.w, zero, part[3]));
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xFFFFFFFF, sum, step);
  if (threadIdx.x == 0) y[row] = __float2half(sum);
}

}  // namespace

void launch_gemv(const QuantizedMatrix& matrix, const __half* x, __half* y, cudaStream_t stream) {
  const int blocks = (matrix.rows + WARPS - 1) / WARPS;
  gemv<<<blocks, dim3(32, WARPS), 0, stream>>>(matrix, reinterpret_cast<const Halves*>(x), y);
}
