#include "rmsnorm.h"

namespace {

constexpr int PACK = 8;

struct alignas(16) Pack {
  __nv_bfloat16 values[PACK];
};

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, step);
  return value;
}

__device__ float block_sum(float value) {
  __shared__ float sums[32];
  const unsigned lane = threadIdx.x % 32;
  value = warp_sum(value);
  if (lane == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / 32 ? sums[lane] : 0.0f);
}

// One block a token.
__global__ void add_rmsnorm(Pack* __restrict__ x, int x_stride, Pack* __restrict__ residual,
                            const Pack* __restrict__ weight, float epsilon, int packs) {
  x += static_cast<size_t>(blockIdx.x) * x_stride;
  residual += static_cast<size_t>(blockIdx.x) * packs;

  float squares = 0;
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    const Pack update = x[i];
    Pack sum = residual[i];
#pragma unroll
    for (int j = 0; j < PACK; ++j) {
      const float value = __bfloat162float(sum.values[j]) + __bfloat162float(update.values[j]);
      sum.values[j] = __float2bfloat16(value);
      squares += value * value;
    }
    residual[i] = sum;
  }
  const float scale = rsqrtf(block_sum(squares) / (packs * PACK) + epsilon);

  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    const Pack gain = weight[i];
    Pack result = residual[i];
#pragma unroll
    for (int j = 0; j < PACK; ++j) {
      result.values[j] = __float2bfloat16(__bfloat162float(result.values[j]) * scale *
                                          __bfloat162float(gain.values[j]));
    }
    x[i] = result;
  }
}

}  // namespace

void launch_add_rmsnorm(__nv_bfloat16* x, int x_stride, __nv_bfloat16* residual,
                        const __nv_bfloat16* weight, float epsilon, int tokens, int hidden,
                        cudaStream_t stream) {
  // Few tokens leave the device empty, so each gets a larger block.
  const int threads = tokens < 256 ? 512 : 256;
  add_rmsnorm<<<tokens, threads, 0, stream>>>(
      reinterpret_cast<Pack*>(x), x_stride / PACK, reinterpret_cast<Pack*>(residual),
      reinterpret_cast<const Pack*>(weight), epsilon, hidden / PACK);
}
