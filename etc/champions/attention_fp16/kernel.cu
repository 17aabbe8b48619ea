// Model-written. Each knob's first value is the tuned one.
// knob FOLD: 1, 0
// knob EARLY: 1, 0, 2
// knob AHEAD: 0, 1
// knob KST: 3, 2

constexpr int CLUSTERS = 66;
constexpr int ROWS = BATCH * HEADS * TOKENS;
constexpr int ITEMS = ROWS / 256;
constexpr int WHOLE = ITEMS / CLUSTERS;
constexpr int TAIL_FIRST = WHOLE * CLUSTERS;
constexpr int TAIL_ITEMS = ITEMS - TAIL_FIRST;
constexpr int TAIL_STEPS = TAIL_ITEMS * 32;
constexpr int PART_ROWS = CLUSTERS * 2 * 256;
static_assert(TOKENS == 4096 && HEAD_DIM == 128 && WHOLE == 15 && TAIL_ITEMS == 34);

constexpr int TILE = 32768, HALF_TILE = 16384;
constexpr int OFF_Q = 0, OFF_O = TILE, OFF_V = 2 * TILE, OFF_K = 4 * TILE;
constexpr int OFF_BAR = OFF_K + KST * TILE;
constexpr int K_FULL = OFF_BAR, K_EMPTY = OFF_BAR + 24, V_FULL = OFF_BAR + 48, V_EMPTY = OFF_BAR + 64;
constexpr int Q_FULL = OFF_BAR + 80, Q_EMPTY = OFF_BAR + 88;
constexpr int SMEM_BYTES = OFF_BAR + 128 + 1024;
static_assert(SMEM_BYTES <= 227 * 1024);
constexpr float SCALE = (float)(1.4426950408889634 * 0.08838834764831845);
constexpr float SLACK = 40.f;  // a score may pass the kept maximum by this much: weights stay under 35

#define DEV __device__ __forceinline__

DEV void named_sync(int id) { asm volatile("bar.sync %0, 256;" ::"r"(id) : "memory"); }
DEV void named_arrive(int id) { asm volatile("bar.arrive %0, 256;" ::"r"(id) : "memory"); }
DEV void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
DEV void fence_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
DEV void mbar_init(unsigned bar, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(bar), "r"(arrivals) : "memory");
}
DEV void mbar_expect(unsigned bar, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(bytes) : "memory");
}
DEV void mbar_arrive(unsigned bar) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(bar) : "memory");
}
DEV void mbar_wait(unsigned bar, unsigned parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(bar), "r"(parity) : "memory");
  } while (!done);
}
// Lanes 0 and 1 arrive in blocks 0 and 1.
DEV void release_stage(unsigned remote_bar, int lane) {
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 2; @p mbarrier.arrive.shared::cluster.b64 _, [%0]; }"
               ::"r"(remote_bar), "r"(lane) : "memory");
}
DEV void tma_load(unsigned to, const CUtensorMap* map, int x, int y, unsigned bar) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(bar) : "memory");
}
DEV void tma_multicast(unsigned to, const CUtensorMap* map, int x, int y, unsigned bar, unsigned short mask) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(bar), "h"(mask) : "memory");
}
DEV void tma_store(const CUtensorMap* map, int x, int y, unsigned from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               ::"l"(map), "r"(x), "r"(y), "r"(from) : "memory");
}
DEV void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEV void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
DEV void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory"); }
DEV void pin(float (&d)[64]) {
#pragma unroll
  for (int i = 0; i < 64; ++i) asm volatile("" : "+f"(d[i])::"memory");
}
DEV void pin(unsigned (&d)[32]) {
#pragma unroll
  for (int i = 0; i < 32; ++i) asm volatile("" : "+r"(d[i])::"memory");
}
DEV float ex2(float x) {
  float y;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}
DEV unsigned pack_halves(float low, float high) {
  unsigned r;
  asm volatile("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(r) : "f"(high), "f"(low));
  return r;
}
DEV float2 unpack_halves(unsigned v) {
  float2 r;
  asm("{ .reg .b16 lo, hi; mov.b32 {lo, hi}, %2; cvt.f32.f16 %0, lo; cvt.f32.f16 %1, hi; }"
      : "=f"(r.x), "=f"(r.y) : "r"(v));
  return r;
}

#define WG_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define WG_LIST64 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9," WG_TEN(1) WG_TEN(2) WG_TEN(3) WG_TEN(4) WG_TEN(5) "%60,%61,%62,%63}"
#define WG_D8(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define WG_D32(i) WG_D8(i), WG_D8(i + 8), WG_D8(i + 16), WG_D8(i + 24)

// `low` is the descriptor's low word; the high word is stride 1024 and the 128-byte swizzle.
template <int TransB>
DEV void wgmma(float (&d)[64], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned low, int add) {
  asm volatile("{ .reg .pred p; .reg .b64 bd; setp.ne.b32 p, %70, 0; mov.b64 bd, {%68, %69}; "
               "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 " WG_LIST64
               ", {%64,%65,%66,%67}, bd, p, 1, 1, %71; }"
               : WG_D32(0), WG_D32(32)
               : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(low), "r"(0x40000040u), "r"(add), "n"(TransB));
}

DEV void issue_scores(float (&s)[64], unsigned (&q)[32], unsigned low) {
  pin(s);
  wgmma_fence();
#pragma unroll
  for (int i = 0; i < 8; ++i)
    wgmma<0>(s, q[4 * i], q[4 * i + 1], q[4 * i + 2], q[4 * i + 3], low + (i / 4) * 1024 + (i % 4) * 2, i > 0);
  wgmma_commit();
}

// The other warpgroup gets its turn after product number `Pass` (never if negative).
template <int Pass>
DEV void issue_values(float (&o)[64], unsigned (&p)[32], unsigned low, int add, int other) {
  wgmma_fence();
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    wgmma<1>(o, p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3], low + i * 128, i > 0 ? 1 : add);
    if (i == 7) wgmma_commit();
    if (i == Pass) named_arrive(other);
  }
}

DEV float quad_max(float x) {
  x = fmaxf(x, __shfl_xor_sync(0xffffffffu, x, 1));
  return fmaxf(x, __shfl_xor_sync(0xffffffffu, x, 2));
}
DEV float quad_sum(float x) {
  x += __shfl_xor_sync(0xffffffffu, x, 1);
  return x + __shfl_xor_sync(0xffffffffu, x, 2);
}

struct Stats { float m0, m1, l0, l1; };

// Turns scores into weights. Returns whether the output must be rescaled by f0 and f1 (warp-uniform).
template <bool Fresh>
DEV bool softmax_step(float (&s)[64], Stats& st, float& f0, float& f1) {
  float x[4] = {s[0], s[1], s[2], s[3]};
#pragma unroll
  for (int i = 4; i < 64; ++i) x[i & 3] = fmaxf(x[i & 3], s[i]);
  float x0 = fmaxf(x[0], x[1]), x1 = fmaxf(x[2], x[3]);
  float b0 = 0.f, b1 = 0.f;
  bool moved = false;
  f0 = 1.f;
  f1 = 1.f;
  if constexpr (Fresh) {
    st.m0 = quad_max(x0);
    st.m1 = quad_max(x1);
    st.l0 = 0.f;
    st.l1 = 0.f;
#pragma unroll
    for (int i = 0; i < 64; ++i) s[i] -= (i & 2) ? st.m1 : st.m0;
  } else if constexpr (FOLD != 0) {
    // The subtraction is folded into the multiply-add only while the maximum is small.
    const bool need = (fmaxf(x0 - st.m0, x1 - st.m1) > SLACK) | (fmaxf(fabsf(st.m0), fabsf(st.m1)) > 1024.f);
    moved = __any_sync(0xffffffffu, need);
    b0 = -SCALE * st.m0;
    b1 = -SCALE * st.m1;
    if (__builtin_expect(moved, 0)) {
      x0 = fmaxf(quad_max(x0), st.m0);
      x1 = fmaxf(quad_max(x1), st.m1);
      f0 = ex2((st.m0 - x0) * SCALE);
      f1 = ex2((st.m1 - x1) * SCALE);
      st.m0 = x0;
      st.m1 = x1;
      st.l0 *= f0;
      st.l1 *= f1;
      b0 = 0.f;
      b1 = 0.f;
#pragma unroll
      for (int i = 0; i < 64; ++i) s[i] -= (i & 2) ? x1 : x0;
    }
  } else {
    x0 = quad_max(x0);
    x1 = quad_max(x1);
    const bool up0 = x0 - st.m0 > SLACK, up1 = x1 - st.m1 > SLACK;
    moved = __any_sync(0xffffffffu, up0 | up1);
    x0 = up0 ? x0 : st.m0;
    x1 = up1 ? x1 : st.m1;
    f0 = ex2((st.m0 - x0) * SCALE);
    f1 = ex2((st.m1 - x1) * SCALE);
    st.m0 = x0;
    st.m1 = x1;
    st.l0 *= f0;
    st.l1 *= f1;
#pragma unroll
    for (int i = 0; i < 64; ++i) s[i] -= (i & 2) ? x1 : x0;
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) s[i] = ex2(fmaf(s[i], SCALE, (i & 2) ? b1 : b0));
  float t[4] = {s[0], s[1], s[2], s[3]};
#pragma unroll
  for (int i = 4; i < 64; ++i) t[i & 3] += s[i];
  st.l0 += t[0] + t[1];
  st.l1 += t[2] + t[3];
  asm volatile("" : "+f"(st.l0), "+f"(st.l1)::"memory");
  return moved;
}

DEV void pack_weights(unsigned (&p)[32], float (&s)[64]) {
#pragma unroll
  for (int i = 0; i < 32; ++i) p[i] = pack_halves(s[2 * i], s[2 * i + 1]);
  pin(p);
}

DEV void take_queries(unsigned (&q)[32], unsigned base, int warp, int lane, int seg) {
  mbar_wait(base + Q_FULL, seg & 1);
  const unsigned row = base + OFF_Q + (warp * 16 + (lane & 15)) * 128;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const unsigned at = row + (i / 4) * HALF_TILE + (((2 * (i % 4) + (lane >> 4)) ^ (lane & 7)) << 4);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(q[4 * i]), "=r"(q[4 * i + 1]), "=r"(q[4 * i + 2]), "=r"(q[4 * i + 3])
                 : "r"(at) : "memory");
  }
  pin(q);
}
DEV void release_queries(unsigned base, int lane) {
  __syncwarp();
  if (lane == 0) mbar_arrive(base + Q_EMPTY);
  __syncwarp();
}

DEV void finish(float (&o)[64], const Stats& st, unsigned base, int warp, int lane, int seg,
                const CUtensorMap* out_map, const CUtensorMap* part_map, float2* stats) {
  const int cluster = blockIdx.x >> 1, rank = blockIdx.x & 1;
  const float l0 = quad_sum(st.l0), l1 = quad_sum(st.l1);
  const float r0 = __fdividef(1.f, l0), r1 = __fdividef(1.f, l1);
  const bool partial = seg >= WHOLE;
  const int row = (partial ? 2 * cluster + seg - WHOLE : seg * CLUSTERS + cluster) * 256 + rank * 128 + warp * 16;
  const unsigned stage = base + OFF_O + warp * 4096;
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  __syncwarp();
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const unsigned at = stage + (i / 4) * 2048 + (lane & 15) * 128 + (((2 * (i % 4) + (lane >> 4)) ^ (lane & 7)) << 4);
    const unsigned h0 = pack_halves(o[8 * i] * r0, o[8 * i + 1] * r0);
    const unsigned h1 = pack_halves(o[8 * i + 2] * r1, o[8 * i + 3] * r1);
    const unsigned h2 = pack_halves(o[8 * i + 4] * r0, o[8 * i + 5] * r0);
    const unsigned h3 = pack_halves(o[8 * i + 6] * r1, o[8 * i + 7] * r1);
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};"
                 ::"r"(at), "r"(h0), "r"(h1), "r"(h2), "r"(h3) : "memory");
  }
  fence_async();
  __syncwarp();
  if (lane == 0) {
    const CUtensorMap* map = partial ? part_map : out_map;
    tma_store(map, 0, row, stage);
    tma_store(map, 64, row, stage + 2048);
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
  }
  if (partial && (lane & 3) == 0) {
    stats[row + (lane >> 2)] = make_float2(st.m0, l0);
    stats[row + (lane >> 2) + 8] = make_float2(st.m1, l1);
  }
  __syncwarp();
}

template <int Stages, int Offset, int Full, int Empty>
DEV void feed(const CUtensorMap* map, unsigned base, int cluster, int rank, int t0, int total) {
  unsigned slot = 0, parity = 1;
#pragma unroll 1
  for (int n = 0; n < total; ++n) {
    const int step = n < WHOLE * 32 ? ((n >> 5) * CLUSTERS + cluster) * 32 + (n & 31)
                                    : TAIL_FIRST * 32 + t0 + n - WHOLE * 32;
    const int row = (step >> 9) * TOKENS + (step & 31) * 128;
    mbar_wait(base + Empty + 8 * slot, parity);
    mbar_expect(base + Full + 8 * slot, TILE);
    tma_multicast(base + Offset + slot * TILE + rank * HALF_TILE, map, rank * 64, row, base + Full + 8 * slot, 3);
    if (++slot == Stages) {
      slot = 0;
      parity ^= 1;
    }
  }
}

DEV void wait_keys(unsigned base, unsigned n) { mbar_wait(base + K_FULL + 8 * (n % KST), (n / KST) & 1); }
DEV void wait_values(unsigned base, unsigned n) { mbar_wait(base + V_FULL + 8 * (n & 1), (n >> 1) & 1); }

__global__ void __launch_bounds__(384, 1)
attend(const __grid_constant__ CUtensorMap q_map, const __grid_constant__ CUtensorMap k_map,
       const __grid_constant__ CUtensorMap v_map, const __grid_constant__ CUtensorMap out_map,
       const __grid_constant__ CUtensorMap part_map, float2* stats) {
  extern __shared__ __align__(128) unsigned char smem[];
  const unsigned base = ((unsigned)__cvta_generic_to_shared(smem) + 1023) & ~1023u;
  const int block_warp = __shfl_sync(0xffffffffu, (int)(threadIdx.x >> 5), 0);
  const int lane = threadIdx.x & 31;
  const int cluster = blockIdx.x >> 1, rank = blockIdx.x & 1;
  const int t0 = cluster * TAIL_STEPS / CLUSTERS;
  const int tail = (cluster + 1) * TAIL_STEPS / CLUSTERS - t0;
  const int first_tail = min(tail, 32 - (t0 & 31));
  const int segments = WHOLE + (first_tail < tail ? 2 : 1);
  const int total = WHOLE * 32 + tail;

  if (threadIdx.x == 0) {
#pragma unroll
    for (int i = 0; i < KST; ++i) {
      mbar_init(base + K_FULL + 8 * i, 1);
      mbar_init(base + K_EMPTY + 8 * i, 16);
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      mbar_init(base + V_FULL + 8 * i, 1);
      mbar_init(base + V_EMPTY + 8 * i, 16);
    }
    mbar_init(base + Q_FULL, 1);
    mbar_init(base + Q_EMPTY, 8);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    fence_async();
  }
  __syncthreads();
  cluster_sync();
  asm volatile("griddepcontrol.launch_dependents;");

  if (block_warp < 4) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    if (lane == 0) {
      if (block_warp == 0) {
        feed<KST, OFF_K, K_FULL, K_EMPTY>(&k_map, base, cluster, rank, t0, total);
      } else if (block_warp == 1) {
        feed<2, OFF_V, V_FULL, V_EMPTY>(&v_map, base, cluster, rank, t0, total);
      } else if (block_warp == 2) {
#pragma unroll 1
        for (int seg = 0; seg < segments; ++seg) {
          const int item = seg < WHOLE ? seg * CLUSTERS + cluster : TAIL_FIRST + (t0 >> 5) + seg - WHOLE;
          const int row = item * 256 + rank * 128;
          mbar_wait(base + Q_EMPTY, (seg & 1) ^ 1);
          mbar_expect(base + Q_FULL, TILE);
          tma_load(base + OFF_Q, &q_map, 0, row, base + Q_FULL);
          tma_load(base + OFF_Q + HALF_TILE, &q_map, 64, row, base + Q_FULL);
        }
      }
    }
    __syncwarp();
    cluster_sync();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    constexpr int PASS = EARLY == 0 ? 7 : EARLY == 1 ? 3 : -1;
    const int warp = block_warp - 4;
    const int group = warp >> 2;
    const int mine = 1 + group, other = 2 - group;
    unsigned remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(base), "r"(lane & 1));
    const unsigned k_low = (((base + OFF_K) & 0x3FFFF) >> 4) | (1u << 16);
    const unsigned v_low = (((base + OFF_V) & 0x3FFFF) >> 4) | (1024u << 16);

    float s[64], o[64];
    unsigned q[32], p[32];
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      s[i] = 0.f;
      o[i] = 0.f;
    }
    pin(o);
    Stats st;
    float f0, f1;

    if (group == 1) named_arrive(1);
    take_queries(q, base, warp, lane, 0);
    wait_keys(base, 0);
    named_sync(mine);
    issue_scores(s, q, k_low);
    named_arrive(other);
    wgmma_wait<0>();
    pin(s);
    release_stage(remote + K_EMPTY, lane);
    release_queries(base, lane);
    softmax_step<true>(s, st, f0, f1);
    pack_weights(p, s);
    if constexpr (AHEAD != 0) wait_keys(base, 1);

    // Step n multiplies keys n and values n - 1.
    unsigned n = 1;
    int seg = 0, add = 0;
#pragma unroll 1
    for (;;) {
      const unsigned end = seg < WHOLE ? (seg + 1) * 32 : seg == WHOLE ? WHOLE * 32 + first_tail : total;
      add = 0;
#pragma unroll 1
      for (; n < end; ++n) {
        const unsigned ks = n % KST, vs = (n - 1) & 1;
        if constexpr (AHEAD == 0) wait_keys(base, n);
        else wait_values(base, n - 1);
        pin(o);
        named_sync(mine);
        issue_scores(s, q, k_low + ks * 2048);
        if constexpr (PASS < 0) named_arrive(other);
        if constexpr (AHEAD == 0) wait_values(base, n - 1);
        issue_values<PASS>(o, p, v_low + vs * 2048, add, other);
        add = 1;
        wgmma_wait<1>();
        pin(s);
        release_stage(remote + K_EMPTY + 8 * ks, lane);
        const bool moved = softmax_step<false>(s, st, f0, f1);
        pin(s);
        // After the last step this waits for a tile that has already come.
        if constexpr (AHEAD != 0) wait_keys(base, min(n + 1, (unsigned)total - 1));
        wgmma_wait<0>();
        pin(o);
        release_stage(remote + V_EMPTY + 8 * vs, lane);
        pack_weights(p, s);
        if (__builtin_expect(moved, 0)) {
#pragma unroll
          for (int i = 0; i < 64; ++i) o[i] *= (i & 2) ? f1 : f0;
        }
      }
      if (seg + 1 == segments) break;

      // The next segment's first scores go with this segment's last values.
      const unsigned ks = n % KST, vs = (n - 1) & 1;
      take_queries(q, base, warp, lane, seg + 1);
      if constexpr (AHEAD == 0) wait_keys(base, n);
      wait_values(base, n - 1);
      pin(o);
      named_sync(mine);
      issue_scores(s, q, k_low + ks * 2048);
      if constexpr (PASS < 0) named_arrive(other);
      issue_values<PASS>(o, p, v_low + vs * 2048, add, other);
      wgmma_wait<1>();
      pin(s);
      release_stage(remote + K_EMPTY + 8 * ks, lane);
      const Stats old = st;
      softmax_step<true>(s, st, f0, f1);
      pin(s);
      if constexpr (AHEAD != 0) wait_keys(base, min(n + 1, (unsigned)total - 1));
      wgmma_wait<0>();
      pin(o);
      release_stage(remote + V_EMPTY + 8 * vs, lane);
      release_queries(base, lane);
      finish(o, old, base, warp, lane, seg, &out_map, &part_map, stats);
      pack_weights(p, s);
      ++n;
      ++seg;
    }

    wait_values(base, n - 1);
    if (group == 0) named_sync(1);  // takes up the other group's last arrival
    pin(o);
    issue_values<-1>(o, p, v_low + ((n - 1) & 1) * 2048, add, other);
    wgmma_wait<0>();
    pin(o);
    finish(o, st, base, warp, lane, seg, &out_map, &part_map, stats);
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    __syncwarp();
    cluster_sync();
  }
}

// Each tail item lies in two or three clusters. A thread merges eight columns of a row.
__global__ void __launch_bounds__(256) merge_tail(const __half* part, const float2* stats, __half* out) {
  const int index = blockIdx.x * 256 + threadIdx.x;
  const int row = index >> 4, piece = index & 15;
  const int x = (row >> 8) * 32;
  const int first = ((x + 1) * CLUSTERS - 1) / TAIL_STEPS;
  const int last = ((x + 32) * CLUSTERS - 1) / TAIL_STEPS;
  int from[3];
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const int c = min(first + i, last);
    from[i] = (2 * c + (c * TAIL_STEPS / CLUSTERS < x ? 1 : 0)) * 256 + (row & 255);
  }
  asm volatile("griddepcontrol.wait;" ::: "memory");
  float2 ml[3];
  unsigned v[3][4];
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    asm volatile("ld.global.cg.v2.f32 {%0,%1}, [%2];" : "=f"(ml[i].x), "=f"(ml[i].y) : "l"(stats + from[i]) : "memory");
    asm volatile("ld.global.cg.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v[i][0]), "=r"(v[i][1]), "=r"(v[i][2]), "=r"(v[i][3])
                 : "l"(part + (size_t)from[i] * 128 + piece * 8) : "memory");
  }
  const float top = fmaxf(ml[0].x, fmaxf(ml[1].x, ml[2].x));
  float w[3];
#pragma unroll
  for (int i = 0; i < 3; ++i) w[i] = first + i <= last ? ml[i].y * ex2((ml[i].x - top) * SCALE) : 0.f;
  const float inverse = 1.f / (w[0] + w[1] + w[2]);
  unsigned r[4];
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    float lo = 0.f, hi = 0.f;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const float2 f = unpack_halves(v[i][j]);
      lo = fmaf(w[i], f.x, lo);
      hi = fmaf(w[i], f.y, hi);
    }
    r[j] = pack_halves(lo * inverse, hi * inverse);
  }
  *reinterpret_cast<uint4*>(out + (size_t)(TAIL_FIRST * 256 + row) * 128 + piece * 8) = make_uint4(r[0], r[1], r[2], r[3]);
}

__host__ __device__ void plan(Plan& p, Args a) {
  __half* part = p.workspace<__half>(PART_ROWS * HEAD_DIM);
  float2* stats = p.workspace<float2>(PART_ROWS);
  CUtensorMap q_map = p.tensor_map(a.q, {.size = {HEAD_DIM, ROWS}, .box = {64, 128}, .swizzle = 128});
  CUtensorMap k_map = p.tensor_map(a.k, {.size = {HEAD_DIM, ROWS}, .box = {64, 128}, .swizzle = 128});
  CUtensorMap v_map = p.tensor_map(a.v, {.size = {HEAD_DIM, ROWS}, .box = {64, 128}, .swizzle = 128});
  CUtensorMap out_map = p.tensor_map(a.out, {.size = {HEAD_DIM, ROWS}, .box = {64, 16}, .swizzle = 128});
  CUtensorMap part_map = p.tensor_map(part, {.size = {HEAD_DIM, PART_ROWS}, .box = {64, 16}, .swizzle = 128});
  LAUNCH(p, attend, {.grid = 2 * CLUSTERS, .block = 384, .shared = SMEM_BYTES, .cluster = 2},
         q_map, k_map, v_map, out_map, part_map, stats);
  const __half* part_in = part;
  const float2* stats_in = stats;
  LAUNCH(p, merge_tail, {.grid = TAIL_ITEMS * 16, .block = 256, .dependent = true}, part_in, stats_in, a.out);
}
