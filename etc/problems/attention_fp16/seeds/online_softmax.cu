// Each warp takes 16 queries through the keys, a tile at a time, with both products on the tensor
// cores and a running softmax in fp32 between them.
// knob WARPS: 4, 2, 8
// knob KEYS: 32, 16, 64
// knob PAD: 8, 0  (against bank conflicts)
#include <cuda_fp16.h>

constexpr int THREADS = 32 * WARPS;
constexpr int QUERIES = 16 * WARPS;
constexpr int PITCH = HEAD_DIM + PAD;
static_assert(TOKENS % QUERIES == 0 && TOKENS % KEYS == 0);
static_assert(KEYS % 16 == 0 && HEAD_DIM % 16 == 0 && PAD % 8 == 0);

// c[16][8] += a[16][16] b[16][8]. With g = lane / 4 and t = 2 * (lane % 4), a lane holds these
// elements and the next of each: a at (g, t), (g + 8, t), (g, t + 8), (g + 8, t + 8); c at (g, t),
// (g + 8, t); and b at (t, g), (t + 8, g), where the next is the one below.
__device__ void mma(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ uint32_t pair_at(const __half* first) {
  return *reinterpret_cast<const uint32_t*>(first);
}

__device__ uint32_t pair_of(__half low, __half high) {
  return __half_as_ushort(low) | static_cast<uint32_t>(__half_as_ushort(high)) << 16;
}

__device__ void load_tile(__half (*tile)[PITCH], const __half* source) {
  for (int i = 8 * threadIdx.x; i < KEYS * HEAD_DIM; i += 8 * THREADS) {
    *reinterpret_cast<uint4*>(&tile[i / HEAD_DIM][i % HEAD_DIM]) =
        *reinterpret_cast<const uint4*>(source + i);
  }
}

__global__ void __launch_bounds__(THREADS) attention(Args a) {
  __shared__ __align__(16) __half keys[KEYS][PITCH];
  __shared__ __align__(16) __half values[KEYS][PITCH];
  const int g = threadIdx.x % 32 / 4;
  const int t = threadIdx.x % 4 * 2;
  const int head = blockIdx.y * TOKENS * HEAD_DIM;
  // This lane's place in q and out. It has two rows: r = 0 here, and r = 1 eight rows below.
  const int place = head + (blockIdx.x * QUERIES + threadIdx.x / 32 * 16 + g) * HEAD_DIM + t;
  const float log2_scale = 1.44269504f / sqrtf(static_cast<float>(HEAD_DIM));

  uint32_t query[HEAD_DIM / 16][4];
#pragma unroll
  for (int d = 0; d < HEAD_DIM / 16; ++d) {
#pragma unroll
    for (int i = 0; i < 4; ++i)
      query[d][i] = pair_at(a.q + place + i % 2 * 8 * HEAD_DIM + 16 * d + i / 2 * 8);
  }

  float sum[HEAD_DIM / 8][4] = {};
  float largest[2] = {-FLT_MAX, -FLT_MAX};
  float total[2] = {};  // of this lane's weights only
  for (int first = 0; first < TOKENS; first += KEYS) {
    load_tile(keys, a.k + head + first * HEAD_DIM);
    load_tile(values, a.v + head + first * HEAD_DIM);
    __syncthreads();

    float score[KEYS / 8][4] = {};
#pragma unroll
    for (int d = 0; d < HEAD_DIM / 16; ++d) {
#pragma unroll
      for (int n = 0; n < KEYS / 8; ++n) {
        const __half* key = &keys[8 * n + g][16 * d + t];
        mma(score[n], query[d], pair_at(key), pair_at(key + 8));
      }
    }

    uint32_t weight[KEYS / 16][4];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      float top = largest[r];
#pragma unroll
      for (int n = 0; n < KEYS / 8; ++n)
        top = fmaxf(top, fmaxf(score[n][2 * r], score[n][2 * r + 1]));
      top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 1));
      top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 2));
      const float rescale = exp2f((largest[r] - top) * log2_scale);
      largest[r] = top;
      total[r] *= rescale;
#pragma unroll
      for (int d = 0; d < HEAD_DIM / 8; ++d) {
        sum[d][2 * r] *= rescale;
        sum[d][2 * r + 1] *= rescale;
      }
#pragma unroll
      for (int n = 0; n < KEYS / 8; ++n) {
        const __half low = __float2half(exp2f((score[n][2 * r] - top) * log2_scale));
        const __half high = __float2half(exp2f((score[n][2 * r + 1] - top) * log2_scale));
        total[r] += __half2float(low) + __half2float(high);
        weight[n / 2][n % 2 * 2 + r] = pair_of(low, high);
      }
    }

#pragma unroll
    for (int n = 0; n < KEYS / 16; ++n) {
#pragma unroll
      for (int d = 0; d < HEAD_DIM / 8; ++d) {
        const int key = 16 * n + t;
        const int col = 8 * d + g;
        mma(sum[d], weight[n], pair_of(values[key][col], values[key + 1][col]),
            pair_of(values[key + 8][col], values[key + 9][col]));
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < 2; ++r) {
    total[r] += __shfl_xor_sync(0xffffffff, total[r], 1);
    total[r] += __shfl_xor_sync(0xffffffff, total[r], 2);
    const float scale = 1 / total[r];
#pragma unroll
    for (int d = 0; d < HEAD_DIM / 8; ++d) {
      *reinterpret_cast<uint32_t*>(a.out + place + r * 8 * HEAD_DIM + 8 * d) =
          pair_of(__float2half(sum[d][2 * r] * scale), __float2half(sum[d][2 * r + 1] * scale));
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, attention, {.grid = {TOKENS / QUERIES, BATCH * HEADS}, .block = THREADS}, a);
}
