// Model-written. Each knob's first value is the tuned one.
// knob INTERVAL: 512, 256, 128
// knob GROUP: 8, 4, 16
// knob BLOCKS: 128, 132
// knob STAGGER: 1, 0
#include <cuda_fp16.h>

constexpr int STAGES = 4;
constexpr int STEPS = K / 32;
constexpr int SEGMENT = INTERVAL / 32;
constexpr int BOX_BYTES = 128 * 128;
constexpr int STAGE_BYTES = 3 * BOX_BYTES;
constexpr int PAIR_ROWS = M / 256;
constexpr int PAIR_COLS = N / 256;
constexpr int PAIR_TILES = PAIR_ROWS * PAIR_COLS;
constexpr int W_BLOCKS = N / 32 * 8;
constexpr int X_BLOCKS = M / 4;
static_assert(K == 4096 && PAIR_ROWS % GROUP == 0 && BLOCKS % 2 == 0 && X_BLOCKS % 8 == 0, "bad shape");

__device__ __forceinline__ unsigned smem_address(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ __forceinline__ void cluster_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
__device__ __forceinline__ void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
__device__ __forceinline__ float* in_block(float* shared, unsigned rank) {
  float* remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(shared), "r"(rank));
  return remote;
}

// ---------------------------------------------------------------- prepass

__device__ __forceinline__ float fp16_scale(float largest) {
  const int exponent = (__float_as_int(largest) >> 23) - 127;
  return __int_as_float((127 + min(14 - exponent, 126)) << 23);
}
__device__ __forceinline__ float inverse_power(float scale) { return __int_as_float((254 << 23) - __float_as_int(scale)); }

// Writes eight hi halves at `to`, and the eight lo halves 32 further on.
__device__ __forceinline__ void split_store(__half* to, const float (&v)[8], float scale) {
  unsigned hi[4], lo[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float u0 = v[2 * i] * scale, u1 = v[2 * i + 1] * scale;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(hi[i]) : "f"(u1), "f"(u0));
    const float r0 = u0 - __half2float(__ushort_as_half((unsigned short)(hi[i] & 0xffffu)));
    const float r1 = u1 - __half2float(__ushort_as_half((unsigned short)(hi[i] >> 16)));
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(lo[i]) : "f"(r1), "f"(r0));
  }
  *reinterpret_cast<uint4*>(to) = make_uint4(hi[0], hi[1], hi[2], hi[3]);
  *reinterpret_cast<uint4*>(to + 32) = make_uint4(lo[0], lo[1], lo[2], lo[3]);
}

__global__ void __launch_bounds__(512, 2) prepare(Args a, __half* xs, __half* ws, float* x_undo, float* w_undo) {
  __shared__ float part[16][32];
  __shared__ float block_max[32];
  __shared__ float scales[32];
  asm volatile("griddepcontrol.launch_dependents;");
  const int tid = threadIdx.x, lane = tid & 31, warp = tid >> 5;
  float v[4][8];

  if (blockIdx.x < W_BLOCKS) {
    // A cluster of eight holds a strip of 32 columns; each warp holds 32 k of it.
    const int rank = blockIdx.x % 8, first = blockIdx.x / 8 * 32;
    const int step = rank * 16 + warp, piece = lane >> 3, col = (lane & 7) * 4;
    const float* from = a.w + (size_t)(step * 32 + piece * 8) * N + first + col;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float4 t = __ldg(reinterpret_cast<const float4*>(from + i * N));
      v[0][i] = t.x; v[1][i] = t.y; v[2][i] = t.z; v[3][i] = t.w;
    }
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      float m = 0.f;
#pragma unroll
      for (int i = 0; i < 8; ++i) m = fmaxf(m, fabsf(v[c][i]));
      m = fmaxf(m, __shfl_xor_sync(0xffffffffu, m, 8));
      m = fmaxf(m, __shfl_xor_sync(0xffffffffu, m, 16));
      if (piece == 0) part[warp][col + c] = m;
    }
    __syncthreads();
    if (tid < 32) {
      float m = 0.f;
#pragma unroll
      for (int i = 0; i < 16; ++i) m = fmaxf(m, part[i][tid]);
      block_max[tid] = m;
    }
    cluster_arrive();
    cluster_wait();
    if (tid < 32) {
      float m = 0.f;
#pragma unroll
      for (int r = 0; r < 8; ++r) m = fmaxf(m, *in_block(&block_max[tid], r));
      const float scale = fp16_scale(m);
      scales[tid] = scale;
      if (rank == 0) w_undo[first + tid] = inverse_power(scale);
    }
    __syncthreads();
    cluster_arrive();
#pragma unroll
    for (int c = 0; c < 4; ++c)
      split_store(ws + ((size_t)step * N + first + col + c) * 64 + piece * 8, v[c], scales[col + c]);
    cluster_wait();
  } else {
    // Four rows of x, 128 threads each.
    const int local = tid >> 7, t = tid & 127;
    const int row = (blockIdx.x - W_BLOCKS) * 4 + local;
    const float4* from = reinterpret_cast<const float4*>(a.x + (size_t)row * K) + 2 * t;
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      const float4 u0 = __ldg(from + c * 256), u1 = __ldg(from + c * 256 + 1);
      v[c][0] = u0.x; v[c][1] = u0.y; v[c][2] = u0.z; v[c][3] = u0.w;
      v[c][4] = u1.x; v[c][5] = u1.y; v[c][6] = u1.z; v[c][7] = u1.w;
    }
    float m = 0.f;
#pragma unroll
    for (int c = 0; c < 4; ++c) {
#pragma unroll
      for (int i = 0; i < 8; ++i) m = fmaxf(m, fabsf(v[c][i]));
    }
    m = __uint_as_float(__reduce_max_sync(0xffffffffu, __float_as_uint(m)));
    if (lane == 0) block_max[warp] = m;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 4; ++i) m = fmaxf(m, block_max[local * 4 + i]);
    const float scale = fp16_scale(m);
    if (t == 0) x_undo[row] = inverse_power(scale);
#pragma unroll
    for (int c = 0; c < 4; ++c)
      split_store(xs + ((size_t)(c * 32 + (t >> 2)) * M + row) * 64 + (t & 3) * 8, v[c], scale);
  }
}

// ---------------------------------------------------------------- product

__device__ __forceinline__ void mbar_init(unsigned bar, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(bar), "r"(arrivals) : "memory");
}
__device__ __forceinline__ void mbar_expect(unsigned bar, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(bytes) : "memory");
}
__device__ __forceinline__ void mbar_wait(unsigned bar, unsigned parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(bar), "r"(parity) : "memory");
  } while (!done);
}
__device__ __forceinline__ void mbar_arrive_in(unsigned bar, unsigned rank) {
  asm volatile("{ .reg .b32 r; mapa.shared::cluster.u32 r, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [r]; }"
               ::"r"(bar), "r"(rank) : "memory");
}
__device__ __forceinline__ void tma_load(unsigned to, const CUtensorMap* map, int x, int y, unsigned bar) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(bar) : "memory");
}
__device__ __forceinline__ void tma_multicast(unsigned to, const CUtensorMap* map, int x, int y, unsigned bar, unsigned short mask) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(bar), "h"(mask) : "memory");
}
__device__ __forceinline__ void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ __forceinline__ void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
__device__ __forceinline__ void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory"); }
__device__ __forceinline__ void pin(float (&d)[128]) {
#pragma unroll
  for (int i = 0; i < 128; ++i) asm volatile("" : "+f"(d[i])::"memory");
}
__device__ __forceinline__ uint64_t descriptor(unsigned address) {
  return uint64_t((address & 0x3FFFF) >> 4) | uint64_t(1) << 16 | uint64_t(64) << 32 | uint64_t(1) << 62;
}
#define WG_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define WG_LIST128 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9," WG_TEN(1) WG_TEN(2) WG_TEN(3) WG_TEN(4) WG_TEN(5) WG_TEN(6) WG_TEN(7) WG_TEN(8) WG_TEN(9) WG_TEN(10) WG_TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127}"
#define WG_D8(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define WG_D32(i) WG_D8(i), WG_D8(i + 8), WG_D8(i + 16), WG_D8(i + 24)
__device__ __forceinline__ void wgmma(float (&d)[128], uint64_t a, uint64_t b) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 "
               WG_LIST128 ", %128, %129, p, 1, 1, 0, 0; }"
               : WG_D32(0), WG_D32(32), WG_D32(64), WG_D32(96)
               : "l"(a), "l"(b), "r"(1));
}

__device__ __forceinline__ int tile_row(int tile) { return (tile / (GROUP * PAIR_COLS) * GROUP + tile % GROUP) * 256; }
__device__ __forceinline__ int tile_col(int tile) { return (tile / GROUP % PAIR_COLS) * 256; }
// The smaller factor goes first, so that nothing overflows on the way.
__device__ __forceinline__ float undo(float v, float s, float t) { return (v * fminf(s, t)) * fmaxf(s, t); }

__global__ void __launch_bounds__(384, 1) product(const __grid_constant__ CUtensorMap x_map,
                                                  const __grid_constant__ CUtensorMap w_map,
                                                  float* x_undo, float* w_undo, float* y) {
  extern __shared__ __align__(128) unsigned char smem[];
  const unsigned base = (smem_address(smem) + 1023) & ~1023u;
  const unsigned full = base + STAGES * STAGE_BYTES;
  const unsigned empty = full + 8 * STAGES;
  const int rank = blockIdx.x & 1;
  const int role = __shfl_sync(0xffffffffu, (int)(threadIdx.x >> 7), 0);

  if (threadIdx.x == 0) {
#pragma unroll
    for (int s = 0; s < STAGES; ++s) {
      mbar_init(full + 8 * s, 1);
      mbar_init(empty + 8 * s, 16);
    }
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  cluster_arrive();
  cluster_wait();
  asm volatile("griddepcontrol.wait;" ::: "memory");

  if (role == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == 0) {
      unsigned n = 0;
#pragma unroll 1
      for (int tile = blockIdx.x >> 1; tile < PAIR_TILES; tile += BLOCKS / 2) {
        const int row = tile_row(tile) + rank * 128, col = tile_col(tile) + rank * 128;
#pragma unroll 1
        for (int step = 0; step < STEPS; ++step, ++n) {
          const unsigned slot = n % STAGES;
          const unsigned stage = base + slot * STAGE_BYTES, bar = full + 8 * slot;
          mbar_wait(empty + 8 * slot, ((n / STAGES) & 1) ^ 1);
          mbar_expect(bar, STAGE_BYTES);
          tma_load(stage, &x_map, 0, step * M + row, bar);
          tma_multicast(stage + (1 + rank) * BOX_BYTES, &w_map, 0, step * N + col, bar, (unsigned short)3);
        }
      }
    }
    __syncwarp();
    cluster_arrive();
    cluster_wait();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    const int half_tile = role - 1;
    const unsigned lane = threadIdx.x & 31;
    unsigned n = 0;
#pragma unroll 1
    for (int tile = blockIdx.x >> 1; tile < PAIR_TILES; tile += BLOCKS / 2) {
      float d[128];
      unsigned total[64];
#pragma unroll
      for (int i = 0; i < 128; ++i) d[i] = 0.f;
#pragma unroll
      for (int i = 0; i < 64; ++i) total[i] = 0u;

      int left = STEPS;
      int count = (STAGGER != 0 && half_tile == 1) ? SEGMENT / 2 : SEGMENT;
#pragma unroll 1
      while (true) {
        pin(d);
        int done = 0;
#pragma unroll 1
        do {
          const unsigned slot = n % STAGES;
          const unsigned stage = base + slot * STAGE_BYTES;
          const uint64_t da = descriptor(stage + half_tile * 8192), db = descriptor(stage + BOX_BYTES);
          mbar_wait(full + 8 * slot, (n / STAGES) & 1);
          wgmma_fence();
          // In units of 16 bytes, hi is at 0 and 2, and lo at 4 and 6.
          wgmma(d, da + 4, db);
          wgmma(d, da, db + 4);
          wgmma(d, da + 6, db + 2);
          wgmma(d, da + 2, db + 6);
          wgmma(d, da, db);
          wgmma(d, da + 2, db + 2);
          wgmma_commit();
          wgmma_wait<1>();
          if (done > 0 && lane < 2) mbar_arrive_in(empty + 8 * ((n - 1) % STAGES), lane);
          __syncwarp();
          ++n;
        } while (++done < count);
        wgmma_wait<0>();
        pin(d);
        if (lane < 2) mbar_arrive_in(empty + 8 * ((n - 1) % STAGES), lane);
        __syncwarp();

#pragma unroll
        for (int i = 0; i < 64; ++i) {
          d[2 * i] += __uint_as_float(total[i] << 16);
          d[2 * i + 1] += __uint_as_float(total[i] & 0xffff0000u);
        }
        left -= count;
        if (left == 0) break;
        count = min(left, (int)SEGMENT);
        // The top 16 bits become the total, and the exact remainder stays.
#pragma unroll
        for (int i = 0; i < 64; ++i) {
          const unsigned t0 = __float_as_uint(d[2 * i]), t1 = __float_as_uint(d[2 * i + 1]);
          total[i] = __byte_perm(t0, t1, 0x7632);
          d[2 * i] -= __uint_as_float(t0 & 0xffff0000u);
          d[2 * i + 1] -= __uint_as_float(t1 & 0xffff0000u);
        }
      }

      const int row = tile_row(tile) + rank * 128 + half_tile * 64 + ((threadIdx.x >> 5) & 3) * 16 + (lane >> 2);
      const int col = tile_col(tile) + 2 * (lane & 3);
      const float s0 = x_undo[row], s1 = x_undo[row + 8];
      float* out = y + (size_t)row * N + col;
#pragma unroll
      for (int first = 0; first < 32; first += 16) {
        float2 t[16];
#pragma unroll
        for (int j = 0; j < 16; ++j) t[j] = *reinterpret_cast<const float2*>(w_undo + col + 8 * (first + j));
#pragma unroll
        for (int j = 0; j < 16; ++j) {
          const int q = first + j;
          *reinterpret_cast<float2*>(out + 8 * q) =
              make_float2(undo(d[4 * q], s0, t[j].x), undo(d[4 * q + 1], s0, t[j].y));
          *reinterpret_cast<float2*>(out + 8 * N + 8 * q) =
              make_float2(undo(d[4 * q + 2], s1, t[j].x), undo(d[4 * q + 3], s1, t[j].y));
        }
      }
    }
    cluster_arrive();
    cluster_wait();
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  __half* xs = p.workspace<__half>((size_t)2 * M * K);
  __half* ws = p.workspace<__half>((size_t)2 * N * K);
  float* x_undo = p.workspace<float>(M);
  float* w_undo = p.workspace<float>(N);
  CUtensorMap x_map = p.tensor_map(xs, {.size = {64, STEPS * M}, .box = {64, 128}, .swizzle = 128});
  CUtensorMap w_map = p.tensor_map(ws, {.size = {64, STEPS * N}, .box = {64, 128}, .swizzle = 128});
  LAUNCH(p, prepare, {.grid = W_BLOCKS + X_BLOCKS, .block = 512, .cluster = 8}, a, xs, ws, x_undo, w_undo);
  LAUNCH(p, product, {.grid = BLOCKS, .block = 384, .shared = STAGES * STAGE_BYTES + 1024 + 128, .cluster = 2, .dependent = true},
         x_map, w_map, x_undo, w_undo, a.y);
}
