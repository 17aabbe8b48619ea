#define SST 3
#define SDT 0
#define BHINT 2
#ifndef MODE
#define MODE 0
#endif
#ifndef SST
#define SST 4
#endif
#ifndef SPF
#define SPF 1
#endif
#ifndef ST0
#define ST0 2400
#endif
#ifndef SDT
#define SDT 1200
#endif
#ifndef BTOP
#define BTOP 1
#endif
#ifndef BPF
#define BPF 2
#endif
#ifndef BHINT
#define BHINT 0
#endif
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>
#ifndef DIAG
#define DIAG 1  // record and print time stamps (must be 0 in the final source)
#endif
typedef uint32_t u32;
typedef uint64_t u64;
#define DEV __device__ __forceinline__
constexpr int N = 4096, K = 7168, KB = 56;
constexpr u64 NORMAL = 0x1000000000000000ull, FIRST = 0x12F0000000000000ull;
DEV void bar_init(u32 b, u32 n) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(b), "r"(n) : "memory");
}
DEV void bar_expect(u32 b, u32 n) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(b), "r"(n)
               : "memory");
}
DEV void bar_arrive(u32 b) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(b) : "memory");
}
DEV void bar_arrive_cluster(u32 b, u32 pred) {
  asm volatile(
      "{.reg .pred p; setp.ne.u32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0];}" ::"r"(
          b),
      "r"(pred)
      : "memory");
}
DEV void bar_wait(u32 b, u32 ph) {
  asm volatile(
      "{\n.reg .pred p;\nLW:\nmbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n@p bra "
      "LD;\nbra LW;\nLD:\n}" ::"r"(b),
      "r"(ph)
      : "memory");
}
DEV u32 mapa(u32 a, u32 r) {
  u32 o;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(o) : "r"(a), "r"(r));
  return o;
}
DEV bool elect() {
  u32 p;
  asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}" : "=r"(p));
  return p;
}
DEV void init_fence() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}
DEV void async_fence() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
DEV void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
}
DEV void cluster_wait() {
  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
}
DEV void pf_map(const CUtensorMap* m) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(m) : "memory");
}
DEV void tma(u32 d, const CUtensorMap* m, u32 b, int c0, int c1, u64 h) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
      "[%0], [%1, {%3, %4}], [%2], %5;" ::"r"(d),
      "l"(m), "r"(b), "r"(c0), "r"(c1), "l"(h)
      : "memory");
}
DEV void tma_both(u32 d, const CUtensorMap* m, u32 b, int c0, int c1, u64 h, u32 mask = 3) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
      "cluster.L2::cache_hint [%0], [%1, {%3, %4}], [%2], %5, %6;" ::"r"(d),
      "l"(m), "r"(b), "r"(c0), "r"(c1), "h"((uint16_t)mask), "l"(h)
      : "memory");
}
DEV void bulk(u32 d, const void* s, u32 n, u32 b) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(d),
      "l"(s), "r"(n), "r"(b)
      : "memory");
}
DEV float lds(u32 a) {
  float v;
  asm volatile("ld.shared.f32 %0, [%1];" : "=f"(v) : "r"(a) : "memory");
  return v;
}
DEV float4 lds4(u32 a) {
  float4 v;
  asm volatile("ld.shared.v4.f32 {%0,%1,%2,%3}, [%4];"
               : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
               : "r"(a)
               : "memory");
  return v;
}
DEV u32 pack(float lo, float hi) {
  u32 r;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(r) : "f"(hi), "f"(lo));
  return r;
}
DEV u32 dlo(u32 a) {
  return ((a & 0x3FFFF) >> 4) | 0x10000;
}
DEV u64 desc(u32 lo) {
  u64 d;
  asm("mov.b64 %0, {%1, %2};" : "=l"(d) : "r"(lo), "r"(0x40000040));
  return d;
}
DEV void wg_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
DEV void wg_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
DEV void wg_wait() {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}
DEV void pin(float& v) {
  asm volatile("" : "+f"(v)::"memory");
}
template <int n>
DEV void pin(float (&v)[n]) {
#pragma unroll
  for (int i = 0; i < n; i++) pin(v[i]);
}
DEV void wg_wait1() {
  asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}
DEV void tma3(u32 d, const CUtensorMap* m, u32 b, int row, int kb, u64 h) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
      "[%0], [%1, {%3, %4, %5}], [%2], %6;" ::"r"(d),
      "l"(m), "r"(b), "r"(0), "r"(row), "r"(kb), "l"(h)
      : "memory");
}
DEV void pf_l2(const void* p) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(p) : "memory");
}
// Time stamps go to shared memory (slot i at address a), and are copied out at the end.
DEV void stamp(u32 a, int i, bool on) {
  if (DIAG)
    asm volatile(
        "{.reg .pred p; .reg .u32 c; setp.ne.u32 p, %1, 0; mov.u32 c, %%clock; @p st.shared.u32 "
        "[%0], c;}" ::"r"(a + 4 * i),
        "r"((u32)on)
        : "memory");
}
DEV void stamp_both(u32 a, int i, bool on) {
  stamp(a, i, on);
  if (DIAG)
    asm volatile(
        "{.reg .pred p; .reg .u32 c; setp.ne.u32 p, %1, 0; mov.u32 c, %%globaltimer_lo; @p "
        "st.shared.u32 [%0], c;}" ::"r"(a + 4 * i + 4),
        "r"((u32)on)
        : "memory");
}
DEV void dump(u32* d, u32 a, int n, bool on) {
  if (!DIAG) return;
  const int lane = threadIdx.x & 31;
  stamp_both(a, 2, on && lane == 0);
  __syncwarp();
  u32 sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  const u32 v = __float_as_uint(lds(a + 4 * min(lane, n - 1)));
  if (on) d[blockIdx.x * 32 + lane] = lane == 15 ? sm : v;
}
template <int n>
DEV void fresh(float (&v)[n]) {
#pragma unroll
  for (int i = 0; i < n; i++) asm volatile("" : "=f"(v[i])::"memory");
}
DEV void mma(float (&d)[32], u64 a, u64 b, int acc) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %34, 0; wgmma.mma_async.sync.aligned.m64n64k32.f32.e4m3.e4m3 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%"
      "25,%26,%27,%28,%29,%30,%31}, %32, %33, p, 1, 1;}"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]),
        "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
        "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31])
      : "l"(a), "l"(b), "r"(acc));
}
DEV void mma(float (&d)[48], u64 a, u64 b, int acc) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %50, 0; wgmma.mma_async.sync.aligned.m64n96k32.f32.e4m3.e4m3 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%"
      "25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47},"
      " %48, %49, p, 1, 1;}"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]),
        "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
        "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31]), "+f"(d[32]), "+f"(d[33]), "+f"(d[34]),
        "+f"(d[35]), "+f"(d[36]), "+f"(d[37]), "+f"(d[38]), "+f"(d[39]), "+f"(d[40]), "+f"(d[41]),
        "+f"(d[42]), "+f"(d[43]), "+f"(d[44]), "+f"(d[45]), "+f"(d[46]), "+f"(d[47])
      : "l"(a), "l"(b), "r"(acc));
}
DEV void mma(float (&d)[64], u64 a, u64 b, int acc) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %66, 0; wgmma.mma_async.sync.aligned.m64n128k32.f32.e4m3.e4m3 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%"
      "25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%"
      "48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, %64, %65, p, 1, 1;}"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]),
        "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
        "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31]), "+f"(d[32]), "+f"(d[33]), "+f"(d[34]),
        "+f"(d[35]), "+f"(d[36]), "+f"(d[37]), "+f"(d[38]), "+f"(d[39]), "+f"(d[40]), "+f"(d[41]),
        "+f"(d[42]), "+f"(d[43]), "+f"(d[44]), "+f"(d[45]), "+f"(d[46]), "+f"(d[47]), "+f"(d[48]),
        "+f"(d[49]), "+f"(d[50]), "+f"(d[51]), "+f"(d[52]), "+f"(d[53]), "+f"(d[54]), "+f"(d[55]),
        "+f"(d[56]), "+f"(d[57]), "+f"(d[58]), "+f"(d[59]), "+f"(d[60]), "+f"(d[61]), "+f"(d[62]),
        "+f"(d[63])
      : "l"(a), "l"(b), "r"(acc));
}
DEV void mma_rs(float (&d)[32], u32 a0, u32 a1, u32 a2, u32 a3, u64 b, int acc) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %37, 0; wgmma.mma_async.sync.aligned.m64n64k32.f32.e4m3.e4m3 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%"
      "25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, p, 1, 1;}"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]),
        "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
        "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "l"(b), "r"(acc));
}
// One 128-deep block into t, as one commit group.
template <int n>
DEV void issue(float (&t)[n], u32 da, u32 db) {
  pin(t);
  wg_fence();
#pragma unroll
  for (int k = 0; k < 4; k++) mma(t, desc(da + 2 * k), desc(db + 2 * k), k);
  wg_commit();
}
template <int n>
DEV void clear(float (&v)[n]) {
#pragma unroll
  for (int i = 0; i < n; i++) v[i] = 0.f;
}
// Scales of a thread's two rows, for the lower (a) and the upper (b) block of w.
struct Scales {
  float a0, a1, b0, b1;
};
DEV Scales scales(float x0, float x1, float wa, float wb) {
  Scales s = {x0 * wa, x1 * wa, x0 * wb, x1 * wb};
  pin(s.a0);
  pin(s.a1);
  pin(s.b0);
  pin(s.b1);
  return s;
}
// c[o...] += t * scale, one row after the other (for operand reuse). Elements of c from `cut` on
// take the upper block's scales.
template <int o, bool INIT = false, int m, int n>
DEV void promote(float (&c)[m], float (&t)[n], const Scales& s, int cut = 64) {
  pin(t);
#pragma unroll
  for (int h = 0; h < 2; h++)
#pragma unroll
    for (int i = 0; i < n / 2; i++) {
      const int j = i / 2 * 4 + h * 2 + i % 2;
      const float f = o + j >= cut ? (h ? s.b1 : s.b0) : (h ? s.a1 : s.a0);
      c[o + j] = INIT ? t[j] * f : fmaf(t[j], f, c[o + j]);
      pin(c[o + j]);
    }
}
// Small M: 128 x 64 tiles. K is split over the two CTAs of a cluster; the 64 rows of warpgroup g
// are finished by rank g, which gets the other's fp32 partials through distributed shared memory. A
// stage holds two k-blocks, and the two ranks take stages in turn. The last four k-blocks are split
// by rows instead, which hides that exchange. PF: stages of w prefetched at entry. Stage i is not
// requested before clock T0 + i * DT, which keeps the CTAs in step and the DRAM queues short.
template <int ST_, int PF_, int T0_, int DT_>
struct Small {
  static constexpr int ST = ST_, PF = PF_, TAIL = 1, T0 = T0_, DT = DT_, STAGE = 49152;
  static constexpr int RED = ST * STAGE, REDB = 16384, SC = RED + REDB, BAR = SC + ST * 1024,
                       DBG = BAR + 128, SMEM = DBG + 128;
  static_assert(SMEM <= 232448, "");
};
DEV u32 stage_k(u32 i, u32 rank) {
  return i < 13 ? i * 4 + rank * 2 : i == 13 ? 52 : 54;
}
DEV u32 now() {
  u32 c;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(c)::"memory");
  return c;
}
template <class C>
__global__ void __launch_bounds__(320, 1)
    small_k(const char* __restrict__ w, const char* __restrict__ x, const float* __restrict__ xs,
            const float* __restrict__ ws, __nv_bfloat16* __restrict__ y, int M,
            const __grid_constant__ CUtensorMap mx, const __grid_constant__ CUtensorMap mw,
            u32* dbg) {
  constexpr int ST = C::ST, NS = 14 + C::TAIL;
  extern __shared__ __align__(1024) char smem[];
  const u32 sb = (u32)__cvta_generic_to_shared(smem), full = sb + C::BAR, red = full + 8 * ST,
            empty = red + 8, st = sb + C::DBG;
  stamp_both(st, 0, threadIdx.x == 256);
  const u32 born = now(), rank = blockIdx.x & 1;
  if (threadIdx.x == 256) {
    pf_map(&mw);
    pf_map(&mx);
  }
  const int n0 = blockIdx.x / 2 * 64, m0 = blockIdx.y * 128;
  if (threadIdx.x < 256) {
    // Each CTA brings one row of x and some of the scales into L2, and its share of the first
    // stages of w.
    const u32 t = threadIdx.x;
    const char* p = w + ((blockIdx.x * 32 + t / 8) * K + t % 8 * 64);
    pf_l2(p);
    if (t < K / 64 + 16)
      pf_l2(t < K / 64 ? x + (min(m0 + (int)blockIdx.x, M - 1) * K + t * 64)
                       : (const char*)(xs + (min(blockIdx.x, KB - 1u) * M +
                                             min((t - K / 64) * 16, M - 1u))));
  }
  const int warp = __shfl_sync(~0u, (int)(threadIdx.x >> 5), 0), lane = threadIdx.x & 31;
  if (__builtin_expect(warp == 8, 1)) {
    if (lane <= 2 * ST) bar_init(full + 8 * lane, lane <= ST ? 1 : 8);
    init_fence();
    async_fence();
    __syncwarp();
    cluster_arrive();
    if (elect()) {
      stamp(st, 5, true);
      const u32 xb = min(128, M - m0) * 4;
      u32 s = 0, ph = 1;
#pragma unroll 1
      for (u32 i = 0; i < NS; i++) {
        const u32 f = full + 8 * s, k = stage_k(i, rank), d = sb + s * C::STAGE;
        const bool tail = C::TAIL && i >= 13;
        if (i >= ST) bar_wait(empty + 8 * s, ph);
        if (C::DT && i >= 2) {
          const u32 due = C::T0 + i * C::DT - (i == 14 ? C::DT / 2 : 0);
          while (now() - born < due) {
          }
        }
        bar_expect(f, (tail ? 32768 : 49152) + 2 * xb);
        tma3(d + 32768, &mw, f, n0, k, tail ? NORMAL : FIRST);
        stamp(st, 4, i == 0);
        tma3(d + rank * 16384, &mx, f, m0 + rank * 64, k, NORMAL);
        if (!tail) tma3(d + (rank ^ 1) * 16384, &mx, f, m0 + (rank ^ 1) * 64, k, NORMAL);
        if (M == 128)
          bulk(sb + C::SC + s * 1024, xs + k * 128, 1024, f);
        else {
          bulk(sb + C::SC + s * 1024, xs + k * M + m0, xb, f);
          bulk(sb + C::SC + s * 1024 + 512, xs + (k + 1) * M + m0, xb, f);
        }
        stamp(st, 9, i == ST - 1);
        if (++s == ST) {
          s = 0;
          ph ^= 1;
        }
      }
      stamp(st, 10, true);
      bar_expect(red, C::REDB);
    }
    __syncwarp();
    cluster_wait();
    return;
  }
  cluster_arrive();
  // Warp 9 runs through the epilogue early with its stores off, which brings that code into the
  // instruction cache.
  const bool ghost = warp == 9, timer = warp == rank * 4;
  const u32 to = warp >> 2 & 1;
  const float wl = __ldg(ws + (n0 >> 7) * KB + stage_k(lane >> 1, rank) + (lane & 1));
  float acc[32], t0[32], t1[32];
  clear(acc);
  clear(t0);
  clear(t1);
  const int row = warp * 16 + (lane >> 2), ns = ghost ? 0 : C::TAIL && to != rank ? 13 : NS;
  u32 s = 0, ph = 0;
  cluster_wait();
  stamp(st, 8, timer);
  if (C::PF > 1 && !ghost)
    pf_l2(w + ((blockIdx.x * 32 + threadIdx.x / 8) * K + 512 + threadIdx.x % 8 * 64));
  if (ghost) {
    __nanosleep(2000);
    if (lane < 2)
      pf_l2(y + min(m0 + (int)rank * 64 + lane * 63, M - 1) * N +
            n0);  // brings y's pages into the TLB
  }
#pragma unroll 1
  for (int i = 0; i < ns; i++) {
    const u32 d = dlo(sb) + s * (C::STAGE >> 4), da = d + to * 1024, db = d + 2048,
              sc = sb + C::SC + s * 1024 + row * 4;
    bar_wait(full + 8 * s, ph);
    stamp(st, 16 + i, timer);
    issue(t0, da, db);
    const float x0 = lds(sc), x1 = lds(sc + 32), x2 = lds(sc + 512), x3 = lds(sc + 544);
    issue(t1, da + 512, db + 512);
    const Scales f0 = scales(x0, x1, __shfl_sync(~0u, wl, 2 * i), 0.f),
                 f1 = scales(x2, x3, __shfl_sync(~0u, wl, 2 * i + 1), 0.f);
    wg_wait1();
    promote<0>(acc, t0, f0);
    wg_wait();
    if (lane == 0) bar_arrive(empty + 8 * s);
    promote<0>(acc, t1, f1);
    if (++s == ST) {
      s = 0;
      ph ^= 1;
    }
  }
  const u32 slot = sb + C::RED + (warp & 3) * 4096 + lane * 16;
  u32 live = !ghost;
  asm volatile("" : "+r"(live));
  stamp(st, 6, timer);
  if (to != rank || !live) {
    const u32 a = mapa(slot, to), b = mapa(red, to);
#pragma unroll
    for (int g = 0; g < 8; g++)
      asm volatile(
          "{.reg .pred p; setp.ne.u32 p, %6, 0; @p "
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1,%2,%3,%4}, "
          "[%5];}" ::"r"(a + g * 512),
          "r"(__float_as_uint(acc[g * 4])), "r"(__float_as_uint(acc[g * 4 + 1])),
          "r"(__float_as_uint(acc[g * 4 + 2])), "r"(__float_as_uint(acc[g * 4 + 3])), "r"(b),
          "r"(live)
          : "memory");
    if (live) return;
  }
  if (live) bar_wait(red, 0);
  stamp(st, 7, timer);
#pragma unroll
  for (int g = 0; g < 8; g++) {
    const float4 v = lds4(slot + g * 512);
    acc[g * 4] += v.x;
    acc[g * 4 + 1] += v.y;
    acc[g * 4 + 2] += v.z;
    acc[g * 4 + 3] += v.w;
  }
#pragma unroll
  for (int h = 0; h < 2; h++) {
    const int m = m0 + row + h * 8, c0 = n0 + (lane & 1) * 8 + (lane & 2) * 2;
    const bool ok = live && m < M;
#pragma unroll
    for (int p = 0; p < 4; p++) {
      const u32 a = pack(acc[p * 8 + h * 2], acc[p * 8 + h * 2 + 1]),
                b = pack(acc[p * 8 + 4 + h * 2], acc[p * 8 + 5 + h * 2]);
      const u32 r = __shfl_xor_sync(~0u, lane & 1 ? a : b, 1);
      asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; @p st.global.v2.b32 [%0], {%1,%2};}" ::"l"(
                       y + m * N + c0 + p * 16),
                   "r"(lane & 1 ? r : a), "r"(lane & 1 ? b : r), "r"((u32)ok));
    }
  }
  dump(dbg, st, 32, timer);
}
// Large M: persistent, 128 x 256 tiles, pairs of CTAs share w by multicast. Each warpgroup has 64 x
// 256 in two halves. The left half runs ahead in a tile's last three k-blocks, so that each half is
// stored under the other's arithmetic. MODE 0: that, unrolled by 4. 1: rolled. 2: plain epilogue,
// n96/n64/n96 through two temporaries. 3: plain epilogue, halves, unrolled by 4.
constexpr int B_STAGE = 49152, B_EPI = 4 * B_STAGE, B_XS = B_EPI + 32768, B_WS = B_XS + 2048,
              B_BAR = B_WS + 896, B_DBG = B_BAR + 64, B_SMEM = B_DBG + 64;
DEV void tile_at(int t, int MT, int& m0, int& n0) {
  const int h = t >= MT * 8, r = t - h * MT * 8;
  m0 = (r >> 3) * 256 + (blockIdx.x & 1) * 128;
  n0 = (h * 8 + (r & 7)) * 256;
}
template <int H>
DEV void store_half(float (&c)[128], const CUtensorMap* my, u32 buf, u32 off, int n, int m,
                    u64 hint, u32 on = 1) {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  __syncwarp();
#pragma unroll
  for (int k = 0; k < 8; k++) {
    const int j = H * 64 + k * 8;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(
                     buf + k / 4 * 2048 + (off ^ (k % 4 << 5))),
                 "r"(pack(c[j], c[j + 1])), "r"(pack(c[j + 2], c[j + 3])),
                 "r"(pack(c[j + 4], c[j + 5])), "r"(pack(c[j + 6], c[j + 7]))
                 : "memory");
  }
  async_fence();
  __syncwarp();
  asm volatile(
      "{.reg .pred p; elect.sync _|p, 0xffffffff; setp.ne.and.u32 p, %7, 0, p;\n"
      "@p cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%2, %3}], "
      "[%1], %4;\n"
      "@p cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%6, %3}], "
      "[%5], %4;\n"
      "cp.async.bulk.commit_group;}" ::"l"(my),
      "r"(buf), "r"(n + H * 128), "r"(m), "l"(hint), "r"(buf + 2048), "r"(n + H * 128 + 64), "r"(on)
      : "memory");
}
__global__ void __launch_bounds__(384, 1)
    big_k(const char* __restrict__ w, const char* __restrict__ x, const float* __restrict__ xs,
          const float* __restrict__ ws, const __nv_bfloat16* y, int M, int MT, u32 zero, u64 whint,
          u64 hint, const __grid_constant__ CUtensorMap mx, const __grid_constant__ CUtensorMap mw,
          const __grid_constant__ CUtensorMap my, u32* dbg) {
  extern __shared__ __align__(1024) char smem[];
  const u32 sb = (u32)__cvta_generic_to_shared(smem), full = sb + B_BAR, empty = full + 32,
            st = sb + B_DBG;
  stamp_both(st, 0, threadIdx.x == 256);
  if (threadIdx.x == 256) {
    pf_map(&mw);
    pf_map(&mx);
  }
  auto prefetch =
      [&] {  // the first k-blocks, shared out among the CTAs that need them, and their scales
        int m0, n0;
        tile_at(blockIdx.x >> 1, MT, m0, n0);
        constexpr u32 L = BPF * 2;  // 64-byte pieces in a row
        const u32 t = threadIdx.x, r = t / L, o = t % L * 64;
        const char* p = r < 32
                            ? w + ((n0 + (blockIdx.x & 1) * 128 + (m0 >> 8 & 3) * 32 + r) * K + o)
                            : x + (min(m0 + (n0 >> 8 & 7) * 16 + r - 32, M - 1u) * K + o);
        if (t >= 224)
          p = (const char*)(t < 240 ? xs + (t >> 3 & 1) * M + min(m0 + (t & 7) * 16, M - 1u)
                                    : ws + (n0 >> 7) * KB + (t & 15) * 7);
        if (r < 48 || t >= 224) pf_l2(p);
      };
  if (BTOP && threadIdx.x < 256) prefetch();
  const int warp = __shfl_sync(~0u, (int)(threadIdx.x >> 5), 0), lane = threadIdx.x & 31;
  if (warp == 8) {
    if (lane < 8) bar_init(full + 8 * lane, lane < 4 ? 1 : 16);
    init_fence();
    async_fence();
  }
  __syncwarp();
  cluster_arrive();
  if (!BTOP && warp < 8) prefetch();
  __syncwarp();
  cluster_wait();
  if (warp >= 8) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    if (warp == 8 && elect()) {
      u32 it = 0, par = 0;
      const int rank = blockIdx.x & 1;
#pragma unroll 1
      for (int tile = blockIdx.x >> 1; tile < MT * 16; tile += gridDim.x >> 1, par ^= 1) {
        int m0, n0;
        tile_at(tile, MT, m0, n0);
        const int ms = min(m0, M - 4),
                  xb = min(128, M - ms) * 4;  // rows past M keep stale scales, and are never stored
#pragma unroll 1
        for (int kb = 0; kb < KB; kb++, it++) {
          const u32 s = it & 3, f = full + 8 * s;
          bar_wait(empty + 8 * s, ((it >> 2) & 1) ^ 1);
          bar_expect(f, B_STAGE + xb + (kb ? 0 : 448));
          tma_both(sb + s * B_STAGE + 16384 + rank * 16384, &mw, f, kb * 128, n0 + rank * 128,
                   whint);
          tma(sb + s * B_STAGE, &mx, f, kb * 128, m0, NORMAL);
          bulk(sb + B_XS + s * 512, xs + (kb * M + ms), xb, f);
          if (!kb) bulk(sb + B_WS + par * 448, ws + (n0 >> 7) * KB, 448, f);
          stamp(st, 4, it == 0);
          if (kb == 40) {
            pf_map(&my);
            pf_l2(y + (ms * N + n0));
          }
        }
      }
#pragma unroll 1
      for (int i = 0; i < 4; i++, it++)
        bar_wait(empty + 8 * (it & 3),
                 ((it >> 2) & 1) ^ 1);  // the peer's arrivals must land before exit
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    const u32 off = (lane & 15) * 128 + (((lane >> 4) ^ (lane & 7)) << 4),
              buf = sb + B_EPI + warp * 4096, wa = (warp >> 2) * 512;
    const u32 xsa = sb + B_XS + (warp * 16 + (lane >> 2)) * 4, rel = mapa(empty, lane & 1);
    u32 d0 = dlo(sb),
        round =
            0;  // d0 moves by `zero`, which keeps the descriptors from being hoisted into registers
    int m0 = 0, n0 = 0;
    auto ready = [&](u32 s, u32 b) { bar_wait(full + 8 * s, b >> 2 & 1); };
    auto release = [&](u32 s, bool on = true) { bar_arrive_cluster(rel + 8 * s, lane < 2 && on); };
#if MODE < 2
    float c[128], t[64];
    clear(c);
    clear(t);
#endif
#pragma unroll 1
    for (int tile = blockIdx.x >> 1; tile < MT * 16; tile += gridDim.x >> 1, round++) {
      const u32 wsa = sb + B_WS + (round & 1) * 448;
      auto start = [&](float(&t)[64], u32 s, int h) {
        const u32 d = d0 + s * (B_STAGE >> 4);
        issue(t, d + wa, d + 1024 + h * 1024);
      };
      auto get = [&](u32 s, u32 b) {
        const float x0 = lds(xsa + s * 512), x1 = lds(xsa + s * 512 + 32), w0 = lds(wsa + b * 4),
                    w1 = lds(wsa + b * 4 + 224);
        return scales(x0, x1, w0, w1);
      };
#if MODE < 2
      {
        ready(0, 0);
        stamp(st, 5, warp == 4 && !round);
        start(t, 0, 0);
#if MODE == 0
        if (round) store_half<1>(c, &my, buf, off, n0, m0 + warp * 16, hint);
#else
        store_half<1>(c, &my, buf, off, n0, m0 + warp * 16, hint, round);
#endif
        const Scales f = get(0, 0);
        wg_wait();
        promote<0, true>(c, t, f);
        start(t, 0, 1);
        tile_at(tile, MT, m0, n0);
        ready(1, 1);
        wg_wait();
        promote<64, true>(c, t, f);
        stamp(st, 14, warp == 4 && !round);
      }
      constexpr int U = MODE ? 1 : 4;
#pragma unroll 1
      for (u32 q = 1; q < 53; q += U, d0 += MODE ? 0 : zero) {
#pragma unroll
        for (int u = 0; u < U; u++) {
          const u32 b = q + u, s = (U == 4 ? 1 + u : b) & 3;
          start(t, s, 0);
          release((s + 3) & 3);
          const Scales f = get(s, b);
          wg_wait();
          promote<0>(c, t, f);
          start(t, s, 1);
          ready((s + 1) & 3, b + 1);
          wg_wait();
          promote<64>(c, t, f);
        }
      }
      stamp(st, 6 + 2 * round, warp == 4);
      d0 += zero;
#pragma unroll
      for (int b = 53; b < 56; b++) {
        start(t, b & 3, 0);
        if (b == 53) release(0);
        const Scales f = get(b & 3, b);
        if (b < 55) ready((b + 1) & 3, b + 1);
        wg_wait();
        promote<0>(c, t, f);
      }
#pragma unroll
      for (int b = 53; b < 56; b++) {
        start(t, b & 3, 1);
        const Scales f = get(b & 3, b);
        if (b == 53) store_half<0>(c, &my, buf, off, n0, m0 + warp * 16, hint);
        wg_wait();
        release(b & 3);
        promote<64>(c, t, f);
      }
#else
      float c[128];
      clear(c);
      ready(0, 0);
      stamp(st, 5, warp == 4 && !round);
      stamp(st, 14, warp == 4 && !round);
#if MODE == 2
      float t[48], v[32];
      clear(t);
      clear(v);
#pragma unroll 1
      for (u32 b = 0; b < KB; b++) {
        const u32 s = b & 3, d = d0 + s * (B_STAGE >> 4), next = min(b + 1, KB - 1u);
        issue(t, d + wa, d + 1024);
        issue(v, d + wa, d + 1024 + 96 * 8);
        release((s + 3) & 3, b);
        const Scales f = get(s, b);
        wg_wait1();
        promote<0>(c, t, f);
        issue(t, d + wa, d + 1024 + 160 * 8);
        wg_wait1();
        promote<48>(c, v, f);
        ready(next & 3, next);
        wg_wait();
        promote<80>(c, t, f);
      }
#else
      float t[64];
      clear(t);
#pragma unroll 1
      for (u32 q = 0; q < KB; q += 4) {
#pragma unroll
        for (int s = 0; s < 4; s++) {
          const u32 next = s < 3 ? q : min(q + 4, KB - 1u);
          start(t, s, 0);
          release((s + 3) & 3, s || q);
          const Scales f = get(s, q + s);
          wg_wait();
          promote<0>(c, t, f);
          start(t, s, 1);
          ready(s < 3 ? s + 1 : next & 3, next);
          wg_wait();
          promote<64>(c, t, f);
        }
      }
#endif
      release(3);
      stamp(st, 6 + 2 * round, warp == 4);
      tile_at(tile, MT, m0, n0);
      store_half<0>(c, &my, buf, off, n0, m0 + warp * 16, hint);
      store_half<1>(c, &my, buf, off, n0, m0 + warp * 16, hint);
#endif
      stamp(st, 7 + 2 * round, warp == 4);
    }
#if MODE < 2
    store_half<1>(c, &my, buf, off, n0, m0 + warp * 16, hint);
#endif
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    dump(dbg, st, 16, warp == 4);
  }
}
// kbs > 0 makes a 3D map of an e4m3 matrix, whose box is kbs k-blocks of br rows.
static CUtensorMap make_map(CUtensorMapDataType ty, int es, const void* p, int cols, int rows,
                            int bc, int br, bool swizzle, int kbs = 0) {
  const auto promotion =
      !kbs && BHINT == 2 ? CU_TENSOR_MAP_L2_PROMOTION_L2_128B : CU_TENSOR_MAP_L2_PROMOTION_L2_256B;
  typedef CUresult (*Enc)(CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*,
                          const cuuint64_t*, const cuuint32_t*, const cuuint32_t*,
                          CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
                          CUtensorMapFloatOOBfill);
  static Enc enc = [] {
    void* f = nullptr;
    cudaDriverEntryPointQueryResult q;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &f, 12000, cudaEnableDefault, &q);
    return (Enc)f;
  }();
  CUtensorMap m;
  cuuint64_t d[3] = {(cuuint64_t)(kbs ? 128 : cols), (cuuint64_t)rows, KB},
             st[2] = {(cuuint64_t)cols * es, 128};
  cuuint32_t b[3] = {(cuuint32_t)bc, (cuuint32_t)br, (cuuint32_t)kbs}, e[3] = {1, 1, 1};
  CUresult r = enc(&m, ty, kbs ? 3 : 2, (void*)p, d, st, b, e, CU_TENSOR_MAP_INTERLEAVE_NONE,
                   swizzle ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE, promotion,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (DIAG && r) {
    printf("  tensor map error %d\n", (int)r);
    fflush(stdout);
  }
  return m;
}
static CUtensorMap map8(const void* p, int rows, int br, int kbs = 0) {
  return make_map(CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, p, K, rows, 128, br, true, kbs);
}
struct Launch {
  cudaLaunchConfig_t c = {};
  cudaLaunchAttribute a = {};
  Launch(const void* f, dim3 grid, int threads, int smem, int cluster, cudaStream_t s) {
    cudaFuncSetAttribute(f, cudaFuncAttributeMaxDynamicSharedMemorySize, smem);
    a.id = cudaLaunchAttributeClusterDimension;
    a.val.clusterDim.x = cluster;
    a.val.clusterDim.y = a.val.clusterDim.z = 1;
    c.gridDim = grid;
    c.blockDim = dim3(threads);
    c.dynamicSmemBytes = smem;
    c.stream = s;
    c.attrs = &a;
    c.numAttrs = 1;
  }
};
typedef Small<SST, SPF, ST0, SDT> Cfg;
#if DIAG
__device__ u32 stamps[4][8][256][32];
static u32* stamp_buffer(int M) {
  static int calls;
  void* p;
  cudaGetSymbolAddress(&p, stamps);
  return (u32*)p + ((M == 128    ? 0
                     : M == 1024 ? 1
                     : M == 4096 ? 2
                                 : 3) *
                        8 +
                    calls++ % 8) *
                       256 * 32;
}
static void report() {  // averages over the last 8 timed calls of each case; clocks since the CTA's
                        // entry, as mean(min..max) over CTAs
  static u32 h[4][8][256][32];
  cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(h, stamps, sizeof h);
  for (int c = 0; c < 3; c++) {
    auto avg = [&](int i, int j = 0) {
      double s = 0;
      for (auto& d : h[c])
        for (int b = 0; b < 128; b++) s += (int)(d[b][i] - d[b][j]);
      return s / 1024;
    };
    auto show = [&](const char* t, int i, int j = 0) {
      int los = 0, his = 0;
      for (auto& d : h[c]) {
        int lo = 1 << 30, hi = -lo;
        for (int b = 0; b < 128; b++) {
          const int v = d[b][i] - d[b][j];
          lo = min(lo, v);
          hi = max(hi, v);
        }
        los += lo;
        his += hi;
      }
      printf(" %s%.0f(%d..%d)", t, avg(i, j), los / 8, his / 8);
    };
    printf("  [case %d] GHz %.3f;", c, avg(2) / avg(3, 1));
    show("life ns ", 3, 1);
    printf("\n   ");
    if (!c) {
      show("init ", 5);
      show("first issue ", 4);
      show("ring issued ", 9);
      show("consumer ready ", 8);
      show("last issue ", 10);
      printf("\n    seen:");
      for (int i = 0; i < 14 + Cfg::TAIL; i++) show("", 16 + i);
      printf("\n   ");
      show("loop end ", 6);
      show("partials in ", 7);
      show("end ", 2);
    } else {
      show("first issue ", 4);
      show("first full ", 5);
      show("loop start ", 14);
      show("end ", 2);
      printf("\n    clk per k-block %.1f; tail %.0f;", avg(6, 14) / (MODE < 2 ? 52 : 56),
             avg(7, 6));
      for (int r = 1; r < (c == 1 ? 1 : 4); r++)
        printf(" next %d blocks %.0f, tail %.0f;", MODE < 2 ? 53 : 56, avg(6 + 2 * r, 5 + 2 * r),
               avg(7 + 2 * r, 6 + 2 * r));
      printf(" last store %.0f", avg(2, c == 1 ? 7 : 13));
    }
    printf("\n");
  }
  fflush(stdout);
}
#else
static u32* stamp_buffer(int) {
  return nullptr;
}
static void report() {}
#endif
extern "C" size_t workspace_bytes(int M) {
  return 0;
}
extern "C" void run(const void* x, const float* xs, const void* w, const float* ws, void* y, int M,
                    void*, cudaStream_t s) {
  if (DIAG && M == 4) report();
  if (M <= 256) {
    Launch l((const void*)small_k<Cfg>, dim3(128, (M + 127) / 128), 320, Cfg::SMEM, 2, s);
    cudaLaunchKernelEx(&l.c, small_k<Cfg>, (const char*)w, (const char*)x, xs, ws,
                       (__nv_bfloat16*)y, M, map8(x, M, 64, 2), map8(w, N, 64, 2), stamp_buffer(M));
    return;
  }
  const int MT = (M + 255) / 256;
  Launch l((const void*)big_k, dim3(2 * (MT < 4 ? MT * 16 : 64)), 384, B_SMEM, 2, s);
  cudaLaunchKernelEx(&l.c, big_k, (const char*)w, (const char*)x, xs, ws, (const __nv_bfloat16*)y,
                     M, MT, 0u, MT <= 4 && BHINT != 1 ? FIRST : NORMAL,
                     MT <= 4 || BHINT == 1 ? FIRST : NORMAL, map8(x, M, 128), map8(w, N, 128),
                     make_map(CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, y, N, M, 64, 16, true),
                     stamp_buffer(M));
}
