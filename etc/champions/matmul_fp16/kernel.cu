// Model-written. Each knob's first value is the tuned one.
// knob GAP: 1, 3, 2
// knob SERPENTINE: 1, 0
// knob STAGGER: 1, 0
// knob W_FIRST: 1, 0
#include <cuda_fp16.h>

static_assert(M == 4096 && N == 4096 && K == 4096);
constexpr int CLUSTERS = 66;
constexpr int ROUNDS = K / 256;  // trips round the ring of four stages in one tile
constexpr unsigned STAGE_BYTES = 49152, W_AT = 16384;
constexpr unsigned OUT_AT = 4 * STAGE_BYTES, FULL_AT = OUT_AT + 32768, EMPTY_AT = FULL_AT + 32;
constexpr int SHARED_BYTES = FULL_AT + 64 + 1024;
static_assert(SHARED_BYTES <= 227 * 1024);
static_assert(ROUNDS % 2 == 0 && 4 * GAP < ROUNDS);

#define DEV __device__ __forceinline__

struct TileSpot {
  int band, col, width;
};
__host__ __device__ constexpr TileSpot narrow_tile(int c) {
  const int band = c < 64 ? (c & 7) : c - 58;
  const int j = c >> 3;
  if (band < 6) return TileSpot{band, 2304 + 224 * j, 224};
  return TileSpot{band, 2048 + 224 * j + (j > 5 ? 8 * (j - 5) : 0), j >= 5 ? 232 : 224};
}
__host__ __device__ constexpr TileSpot wide_tile(int i) {
  if (i < 70) return TileSpot{i & 7, (i >> 3) * 256, 256};
  const int u = i - 70, c = u >> 3;
  return TileSpot{8 + (u & 7), (c <= 8 ? 8 - c : c) * 256, 256};
}

DEV void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEV void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
DEV void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory"); }
template <int Count>
DEV void pin(float (&d)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(d[i])::"memory");
}
DEV uint64_t descriptor(unsigned address, unsigned leading, unsigned stride) {
  return uint64_t((address & 0x3FFFF) >> 4) | uint64_t(leading >> 4) << 16 | uint64_t(stride >> 4) << 32 | uint64_t(1) << 62;
}

#define WG_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define WG_0_109 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9," WG_TEN(1) WG_TEN(2) WG_TEN(3) WG_TEN(4) WG_TEN(5) WG_TEN(6) WG_TEN(7) WG_TEN(8) WG_TEN(9) WG_TEN(10)
#define WG_LIST112 "{" WG_0_109 "%110,%111}"
#define WG_LIST116 "{" WG_0_109 "%110,%111,%112,%113,%114,%115}"
#define WG_LIST128 "{" WG_0_109 WG_TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127}"
#define WG_D4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define WG_D16(i) WG_D4(i), WG_D4(i + 4), WG_D4(i + 8), WG_D4(i + 12)
#define WG_D112 WG_D16(0), WG_D16(16), WG_D16(32), WG_D16(48), WG_D16(64), WG_D16(80), WG_D16(96)
#define WG_DEFINE(COUNT, SHAPE, LIST, A, B, ADD, ...)                                             \
  DEV void wgmma(float (&d)[COUNT], uint64_t a, uint64_t b, int add) {                            \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, " ADD ", 0; wgmma.mma_async.sync.aligned." SHAPE \
                 ".f32.f16.f16 " LIST ", " A ", " B ", p, 1, 1, 0, 1; }"                          \
                 : __VA_ARGS__ : "l"(a), "l"(b), "r"(add));                                       \
  }
WG_DEFINE(112, "m64n224k16", WG_LIST112, "%112", "%113", "%114", WG_D112)
WG_DEFINE(116, "m64n232k16", WG_LIST116, "%116", "%117", "%118", WG_D112, WG_D4(112))
WG_DEFINE(128, "m64n256k16", WG_LIST128, "%128", "%129", "%130", WG_D112, WG_D16(112))

DEV void mbar_init(unsigned bar, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(bar), "r"(arrivals) : "memory");
}
DEV void fence_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
DEV void mbar_expect(unsigned bar, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(bytes) : "memory");
}
DEV void mbar_wait(unsigned bar, int parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(bar), "r"(parity) : "memory");
  } while (!done);
}
// `bar` is an address in the cluster's shared window.
DEV void arrive_if(unsigned bar, int condition) {
  __syncwarp();
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0]; }"
               ::"r"(bar), "r"(condition) : "memory");
}
DEV void tma_load(unsigned to, const CUtensorMap* map, int x, int y, unsigned bar) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(bar) : "memory");
}
DEV void tma_multicast(unsigned to, const CUtensorMap* map, int x, int y, unsigned bar) {
  const unsigned short mask = 3;
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(bar), "h"(mask) : "memory");
}
DEV void tma_store(const CUtensorMap* map, int x, int y, unsigned from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               ::"l"(map), "r"(x), "r"(y), "r"(from) : "memory");
}
DEV void prefetch_map(const CUtensorMap* map) { asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory"); }
DEV void store_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
DEV void store_wait() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
DEV void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
DEV unsigned pack_halves(float low, float high) {
  unsigned r;
  asm volatile("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(r) : "f"(high), "f"(low));
  return r;
}

struct Consumer {
  uint64_t x_desc, w_desc;
  unsigned full, empty, buffer;
  int lane, first_drain;
  int row, col, width;  // of this warp's 16 rows of the tile that waits to be stored
  const CUtensorMap* map;
  __half* y;
};

// Stores 16 rows by 64 columns through a free 2 KB buffer.
template <int Chunk>
DEV void store_chunk(const Consumer& c, const unsigned (&held)[64], unsigned buffer) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned address = buffer + (c.lane & 15) * 128 + (((2 * i + (c.lane >> 4)) ^ (c.lane & 7)) << 4);
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 ::"r"(address), "r"(held[16 * Chunk + 4 * i]), "r"(held[16 * Chunk + 4 * i + 1]),
                   "r"(held[16 * Chunk + 4 * i + 2]), "r"(held[16 * Chunk + 4 * i + 3]) : "memory");
  }
  fence_async();
  __syncwarp();
  if (c.lane == 0) {
    tma_store(c.map, c.col + 64 * Chunk, c.row, buffer);
    store_commit();
  }
  __syncwarp();
}

template <int Chunk>
DEV void drain(const Consumer& c, const unsigned (&held)[64]) {
  if (Chunk == 3 && c.width != 256) {
    // The last 32 or 40 columns of the narrow tile.
    unsigned* to = reinterpret_cast<unsigned*>(c.y + (size_t)(c.row + (c.lane >> 2)) * N + c.col) + (c.lane & 3);
#pragma unroll
    for (int g = 24; g < 29; ++g) {
      if (g < 28 || c.width == 232) {
        to[4 * g] = held[2 * g];
        to[4 * g + 4 * N] = held[2 * g + 1];
      }
    }
  } else {
    if (c.lane == 0) store_wait();
    __syncwarp();
    store_chunk<Chunk>(c, held, c.buffer + 2048 * (Chunk & 1));
  }
}

template <int Slot, int Count>
DEV void k_step(const Consumer& c, float (&d)[Count], const unsigned (&held)[64], int trip) {
  const int later = (Slot != 0 || trip != 0) ? 1 : 0;
  mbar_wait(c.full + 8 * Slot, trip & 1);
  wgmma_fence();
#pragma unroll
  for (int s = 0; s < 4; ++s)
    wgmma(d, c.x_desc + (Slot * (STAGE_BYTES >> 4) + 2 * s), c.w_desc + (Slot * (STAGE_BYTES >> 4) + 128 * s),
          s > 0 ? 1 : later);
  wgmma_commit();
  wgmma_wait<1>();
  arrive_if(c.empty + 8 * ((Slot + 3) & 3), later != 0 && c.lane < 2);
  if constexpr (Count == 128) {
    if (trip == c.first_drain + Slot * GAP) drain<Slot>(c, held);
  }
}

template <int Count>
DEV void run_tile(const Consumer& c, float (&d)[Count], unsigned (&held)[64]) {
  pin(d);
#pragma unroll 1
  for (int trip = 0; trip < ROUNDS; ++trip) {
    k_step<0>(c, d, held, trip);
    k_step<1>(c, d, held, trip);
    k_step<2>(c, d, held, trip);
    k_step<3>(c, d, held, trip);
  }
  wgmma_wait<0>();
  pin(d);
  arrive_if(c.empty + 24, c.lane < 2);
#pragma unroll
  for (int i = 0; i < Count / 2; ++i) held[i] = pack_halves(d[2 * i], d[2 * i + 1]);
}

template <int Count>
DEV void run_narrow(const Consumer& c, unsigned (&held)[64]) {
  float d[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) d[i] = 0.f;
  run_tile(c, d, held);
#pragma unroll
  for (int i = Count / 2; i < 64; ++i) held[i] = 0u;
}

__global__ void __launch_bounds__(384, 1)
gemm(const __grid_constant__ CUtensorMap xmap, const __grid_constant__ CUtensorMap wmap,
     const __grid_constant__ CUtensorMap ymap, __half* y) {
  extern __shared__ __align__(128) unsigned char smem[];
  const unsigned base = ((unsigned)__cvta_generic_to_shared(smem) + 1023) & ~1023u;
  const int rank = blockIdx.x & 1, pair = blockIdx.x >> 1;
  if (threadIdx.x == 32) {
    prefetch_map(&xmap);
    prefetch_map(&wmap);
    prefetch_map(&ymap);
  }
  if (threadIdx.x == 0) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      mbar_init(base + FULL_AT + 8 * i, 1);
      mbar_init(base + EMPTY_AT + 8 * i, 16);
    }
    fence_async();
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  __syncthreads();
  cluster_sync();
  const int warp = __shfl_sync(0xffffffffu, (int)(threadIdx.x >> 5), 0);

  if (warp < 4) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == 0) {
#pragma unroll 1
      for (int wave = 0; wave < 4; ++wave) {
        const TileSpot t = wave == 0 ? narrow_tile(pair) : wide_tile((wave - 1) * CLUSTERS + pair);
        const int row = t.band * 256 + rank * 128, col = t.col + rank * 128;
        const int flip = (SERPENTINE != 0 && (wave & 1) != 0) ? K / 64 - 1 : 0;
#pragma unroll 1
        for (int j = 0; j < K / 64; ++j) {
          const int slot = j & 3, depth = (j ^ flip) * 64;
          const unsigned full = base + FULL_AT + 8 * slot, stage = base + slot * STAGE_BYTES;
          const unsigned w_to = stage + W_AT + rank * 16384;
          mbar_wait(base + EMPTY_AT + 8 * slot, ((j >> 2) & 1) ^ 1);
          mbar_expect(full, STAGE_BYTES);
          if constexpr (W_FIRST == 0) tma_load(stage, &xmap, depth, row, full);
          tma_multicast(w_to, &wmap, col, depth, full);
          tma_multicast(w_to + 8192, &wmap, col + 64, depth, full);
          if constexpr (W_FIRST != 0) tma_load(stage, &xmap, depth, row, full);
        }
      }
    }
    __syncwarp();
    cluster_sync();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    const int cw = warp - 4;
    Consumer c;
    c.lane = threadIdx.x & 31;
    c.x_desc = descriptor(base + (cw >> 2) * 8192, 16, 1024);
    c.w_desc = descriptor(base + W_AT, 8192, 1024);
    c.full = base + FULL_AT;
    unsigned remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(base + EMPTY_AT), "r"(c.lane & 1));
    c.empty = remote;
    c.buffer = base + OUT_AT + 4096 * cw;
    c.first_drain = 1 + (STAGGER != 0 ? pair % GAP : 0);
    c.map = &ymap;
    c.y = y;
    const int row_in_band = rank * 128 + cw * 16;

    const TileSpot first = narrow_tile(pair);
    c.row = first.band * 256 + row_in_band;
    c.col = first.col;
    c.width = first.width;
    unsigned held[64];
    if (first.width == 224) run_narrow<112>(c, held);
    else run_narrow<116>(c, held);

    float d[128];
#pragma unroll
    for (int i = 0; i < 128; ++i) d[i] = 0.f;
#pragma unroll 1
    for (int wave = 0; wave < 3; ++wave) {
      run_tile(c, d, held);  // also stores the tile before
      const TileSpot t = wide_tile(wave * CLUSTERS + pair);
      c.row = t.band * 256 + row_in_band;
      c.col = t.col;
      c.width = 256;
    }

    // The last tile: half through the warp's own buffers, half through the idle first stage.
    if (c.lane == 0) store_wait();
    __syncwarp();
    store_chunk<0>(c, held, c.buffer);
    store_chunk<1>(c, held, c.buffer + 2048);
    asm volatile("bar.sync 1, 256;" ::: "memory");
    asm volatile("barrier.cluster.arrive;" ::: "memory");
    store_chunk<2>(c, held, base + 4096 * cw);
    store_chunk<3>(c, held, base + 4096 * cw + 2048);
    if (c.lane == 0) store_wait();
    __syncwarp();
    asm volatile("barrier.cluster.wait;" ::: "memory");
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  CUtensorMap xmap = p.tensor_map(a.x, {.size = {K, M}, .box = {64, 128}, .swizzle = 128});
  CUtensorMap wmap = p.tensor_map(a.w, {.size = {N, K}, .box = {64, 64}, .swizzle = 128});
  CUtensorMap ymap = p.tensor_map(a.y, {.size = {N, M}, .box = {64, 16}, .swizzle = 128});
  LAUNCH(p, gemm, {.grid = 2 * CLUSTERS, .block = 384, .shared = SHARED_BYTES, .cluster = 2}, xmap, wmap, ymap, a.y);
}
