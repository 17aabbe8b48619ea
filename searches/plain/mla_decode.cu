#define FD 0
#define JOIN 0
#define DEFER 33
// MLA decode: 2-CTA clusters (64 heads each), multicast 3-stage ring, Q in registers, fused
// combine.
#define R32                                                                                      \
  "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%" \
  "25,%26,%27,%28,%29,%30,%31}"
#define R128                                                                                       \
  "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%"   \
  "25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%"   \
  "48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66,%67,%68,%69,%70,%"   \
  "71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%"   \
  "94,%95,%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,%" \
  "114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127}"
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>
#include <algorithm>
#include <atomic>
#include <chrono>
#ifndef OV
#define OV 2  // cost of starting a sequence, in pages
#endif
#ifndef DEFER
#define DEFER \
  31  // QK step of the next page at which the second half of PV is released (-1: at once)
#endif
#ifndef EARLY
#define EARLY 1  // refill the first 32 tokens of a stage as soon as they are used
#endif
#ifndef MID
#define MID 1  // softmax quarter after which the first half of P is announced (1..3)
#endif
#ifndef FOLD2
#define FOLD2 3  // half pages of imbalance accepted to give each pair of sequences two clusters
#endif
#ifndef LATE3
#define LATE3 1  // the third load waits for the first
#endif
#ifndef EF
#define EF 1  // evict-first on the cache
#endif
#ifndef PF
#define PF 0  // L2 prefetch distance beyond the ring
#endif
#ifndef TRIM
#define TRIM 1  // prepare the next page's QK during the softmax
#endif
#ifndef EAGER
#define EAGER 0  // a refill goes before the first half of PV when both are ready
#endif
#ifndef QP
#define QP 24  // sequences whose Q is prefetched while the schedule is made
#endif
#ifndef FD
#define FD 1  // if the next page is here early, defer both halves of PV
#endif
#ifndef INF
#define INF 1  // refill while the first half of PV runs
#endif
#ifndef JOIN
#define JOIN 1  // do not wait between the halves of PV if both are ready
#endif
#ifndef TS
#define TS 0  // the last partial result leaves by TMA too
#endif
#ifndef RS
#define RS 184
#endif
#ifndef XL
#define XL 2  // steps of Q that are re-read from L1 for each page, to free registers
#endif
#ifndef XB
#define XB 2  // ... and share their registers with as many other steps
#endif
#define RP ((504 - RS) / 2)
typedef uint32_t u32;
typedef unsigned long long u64;
#define DEV __device__ __forceinline__
constexpr u32 STAGE = 73728, ROPE = 65536, QR = 3 * STAGE, MISC = QR + 8192;
constexpr u32 FULL = MISC, EMPTY = MISC + 24, PRDY = MISC + 48, CBAR = MISC + 96, META = MISC + 112,
              ALPHA = MISC + 128, INV = ALPHA + 768, LSE = INV + 768, ITEMS = LSE + 256,
              SMEM = MISC + 3072;
constexpr u32 CLSE = 126 * 1024;
constexpr size_t W_FLAG = 0, W_LSE = 132 * 66 * 8 + 960, W_PART = W_LSE + 264 * 256,
                 W_PROF = W_PART + 264ull * 65536, W_Q = W_PROF + 132 * 128,
                 W_TR = W_Q + 132 * 16384, W_END = W_TR + 132 * 8192;
static_assert(W_PART % 1024 == 0, "");
// item: page 0..12, valid tokens 13..19, sequence 20..26, flags
constexpr u32 I_Q = 1u << 27, I_LAST = 1u << 28, I_SPLIT = 1u << 29, I_FINAL = 1u << 30,
              I_EARLY = 1u << 31;
constexpr u64 P_FIRST = 0x12F0000000000000ull, P_NORMAL = 0x1000000000000000ull;
constexpr float SC = 0.07216878364870322f * 1.4426950408889634f;

DEV void mb_init(u32 b, u32 n) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(b), "r"(n) : "memory");
}
DEV void mb_wait(u32 b, u32 p) {
  asm volatile(
      "{.reg .pred p;\nW: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n@!p bra W;\n}" ::
          "r"(b),
      "r"(p)
      : "memory");
}
DEV u32 mb_test(u32 b, u32 p) {
  u32 r;
  asm volatile(
      "{.reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0,1,0,p;}"
      : "=r"(r)
      : "r"(b), "r"(p)
      : "memory");
  return r;
}
DEV void mb_arrive_if(u32 b, u32 c) {
  asm volatile(
      "{.reg .pred p; setp.ne.u32 p,%1,0; @p mbarrier.arrive.shared::cta.b64 _, [%0];}" ::"r"(b),
      "r"(c)
      : "memory");
}
DEV void mb_arrive_at(u32 b, u32 cta) {
  asm volatile(
      "{.reg .b32 a; mapa.shared::cluster.u32 a,%0,%1; mbarrier.arrive.shared::cluster.b64 _, "
      "[a];}" ::"r"(b),
      "r"(cta)
      : "memory");
}
DEV u32 elect() {
  u32 r;
  asm volatile("{.reg .pred p; elect.sync _|p,0xffffffff; selp.u32 %0,1,0,p;}" : "=r"(r));
  return r;
}
DEV void mb_arrive_at_if(u32 b, u32 cta, u32 c) {
  asm volatile(
      "{.reg .b32 a; .reg .pred p; setp.ne.u32 p,%2,0; mapa.shared::cluster.u32 a,%0,%1; @p "
      "mbarrier.arrive.shared::cluster.b64 _, [a];}" ::"r"(b),
      "r"(cta), "r"(c)
      : "memory");
}
DEV void mb_wait_unless(u32 b, u32 p, u32 c) {
  asm volatile(
      "{.reg .pred p; setp.ne.u32 p,%2,0;\n@p bra D;\nW: mbarrier.try_wait.parity.shared::cta.b64 "
      "p, [%0], %1;\n@!p bra W;\nD:\n}" ::"r"(b),
      "r"(p), "r"(c)
      : "memory");
}
DEV void mb_expect(u32 b, u32 n) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(b), "r"(n)
               : "memory");
}
DEV void bar_sync(u32 id, u32 n) {
  asm volatile("bar.sync %0,%1;" ::"r"(id), "r"(n) : "memory");
}
DEV void bar_arrive(u32 id, u32 n) {
  asm volatile("bar.arrive %0,%1;" ::"r"(id), "r"(n) : "memory");
}
DEV void fence_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
DEV u32 lds(u32 a) {
  u32 r;
  asm volatile("ld.shared.u32 %0,[%1];" : "=r"(r) : "r"(a) : "memory");
  return r;
}
DEV float2 lds2(u32 a) {
  float2 r;
  asm volatile("ld.shared.v2.f32 {%0,%1},[%2];" : "=f"(r.x), "=f"(r.y) : "r"(a) : "memory");
  return r;
}
DEV uint4 lds4(u32 a) {
  uint4 r;
  asm volatile("ld.shared.v4.u32 {%0,%1,%2,%3},[%4];"
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
               : "r"(a)
               : "memory");
  return r;
}
DEV void sts2(u32 a, float x, float y) {
  asm volatile("st.shared.v2.f32 [%0],{%1,%2};" ::"r"(a), "f"(x), "f"(y) : "memory");
}
DEV void sts4(u32 a, uint4 v) {
  asm volatile("st.shared.v4.u32 [%0],{%1,%2,%3,%4};" ::"r"(a), "r"(v.x), "r"(v.y), "r"(v.z),
               "r"(v.w)
               : "memory");
}
DEV void stsm(u32 a, u32 x, u32 y, u32 z, u32 w) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0],{%1,%2,%3,%4};" ::"r"(a), "r"(x),
               "r"(y), "r"(z), "r"(w)
               : "memory");
}
DEV u32 pack(float a, float b) {
  u32 r;
  asm("cvt.rn.bf16x2.f32 %0,%2,%1;" : "=r"(r) : "f"(a), "f"(b));
  return r;
}
DEV float ex2(float x) {
  float r;
  asm("ex2.approx.ftz.f32 %0,%1;" : "=f"(r) : "f"(x));
  return r;
}
DEV float rcp(float x) {
  float r;
  asm("rcp.approx.ftz.f32 %0,%1;" : "=f"(r) : "f"(x));
  return r;
}
DEV u32 uni(u32 x) {
  return __shfl_sync(~0u, x, 0);
}
DEV u32 fresh_tid() {
  u32 r;
  asm volatile("mov.u32 %0,%%tid.x;" : "=r"(r));
  return r;
}  // keeps rare address arithmetic out of the loops
DEV void bulk(u32 d, const void* s, u32 n, u32 b) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0],[%1],%2,[%3];" ::"r"(
          d),
      "l"(s), "r"(n), "r"(b)
      : "memory");
}
DEV void l2pf(const void* s, u32 n, u64 pol) {
  asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0],%1,%2;" ::"l"(s), "r"(n),
               "l"(pol)
               : "memory");
}
#define WG_FENCE asm volatile("wgmma.fence.sync.aligned;" ::: "memory")
#define WG_COMMIT asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define WG_WAIT asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory")
#define WG_FINISH \
  asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory")
#define A8(c, d, i) \
  c(d[i]), c(d[i + 1]), c(d[i + 2]), c(d[i + 3]), c(d[i + 4]), c(d[i + 5]), c(d[i + 6]), c(d[i + 7])
#define A32(c, d, i) A8(c, d, i), A8(c, d, i + 8), A8(c, d, i + 16), A8(c, d, i + 24)
#define A128(c, d) A32(c, d, 0), A32(c, d, 32), A32(c, d, 64), A32(c, d, 96)
// Descriptors: the low word is passed, the high word is 128-byte swizzle with a stride of 1024
// (0x40000040) or 8192 (0x40000200).
DEV void qk_first(float (&s)[32], const u32* q, u32 b) {
  asm volatile(
      "{.reg .b64 b; mov.b64 b,{%36,0x40000200}; "
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " R32 ",{%32,%33,%34,%35},b,0,1,1,0;}"
      : A32("=f", s, 0)
      : "r"(q[0]), "r"(q[1]), "r"(q[2]), "r"(q[3]), "r"(b));
}
DEV void qk_rs(float (&s)[32], const u32* q, u32 b) {
  asm volatile(
      "{.reg .b64 b; mov.b64 b,{%36,0x40000200}; "
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " R32 ",{%32,%33,%34,%35},b,1,1,1,0;}"
      : A32("+f", s, 0)
      : "r"(q[0]), "r"(q[1]), "r"(q[2]), "r"(q[3]), "r"(b));
}
DEV void qk_ss(float (&s)[32], u32 a, u32 b) {
  asm volatile(
      "{.reg .b64 a,b; mov.b64 a,{%32,0x40000040}; mov.b64 b,{%33,0x40000040}; "
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " R32 ",a,b,1,1,1,0,0;}"
      : A32("+f", s, 0)
      : "r"(a), "r"(b));
}
DEV void pv(float (&o)[128], u32 a, u32 b) {
  asm volatile(
      "{.reg .b64 a,b; mov.b64 a,{%128,0x40000040}; mov.b64 b,{%129,0x40000200}; "
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 " R128 ",a,b,1,1,1,0,1;}"
      : A128("+f", o)
      : "r"(a), "r"(b));
}
DEV u32 dlo(u32 a) {
  return ((a & 0x3ffff) >> 4) | (64u << 16);
}

struct Params {
  CUtensorMap kl, kr, ql, qr, o, part;
  const char *pkl, *pkr, *pql, *pqr;
  const int *table, *lengths;
  char *out, *ws;
  u64 token;  // value of a raised flag: new at each call, so the workspace needs no clearing
  int seqs, width, nc, fold;  // fold: clusters for each pair of sequences (0: do not pair)
};
#ifdef PROF
#define STAMP(c, k)                                       \
  if (c) {                                                \
    u64 t_;                                               \
    asm volatile("mov.u64 %0,%%globaltimer;" : "=l"(t_)); \
    ((u64*)(p.ws + W_PROF))[blockIdx.x * 16 + (k)] = t_;  \
  }
#define CLK(c, k) \
  if (c) ((u64*)(p.ws + W_PROF))[blockIdx.x * 16 + (k)] = clock64();
#define TR(who, item, k)                                                                      \
  asm volatile(                                                                               \
      "{.reg .pred p; .reg .b32 c; setp.eq.u32 p,%1,%2; mov.u32 c,%%clock; @p st.global.u32 " \
      "[%0],c;}" ::"l"(p.ws + W_TR + (blockIdx.x * 8192 + (item) * 32) + (k) * 4),            \
      "r"(fresh_tid()), "n"(who)                                                              \
      : "memory");
#else
#define TR(who, item, k)
#define STAMP(c, k)
#define CLK(c, k)
#endif

DEV void prefetch_item(const Params& p, u32 sb, int i) {
  const u32 it = lds(sb + ITEMS + 4 * i), rank = blockIdx.x & 1;
  if (it & I_Q) {
    const u32 g = ((it >> 20) & 127) * 2 + rank;
    l2pf(p.pql + g * 65536, 65536, P_NORMAL);
    l2pf(p.pqr + g * 8192, 8192, P_NORMAL);
  } else {
    const u32 g = (it & 8191) * 2 + rank;
    l2pf(p.pkl + g * 32768, 32768, P_NORMAL);
    l2pf(p.pkr + g * 4096, 4096, P_NORMAL);
  }
}
DEV void load(const Params& p, u32 sb, u32 it, u32 st) {
  const u32 rank = blockIdx.x & 1, d = sb + st * STAGE, b = sb + FULL + 8 * st;
  const u64 pol = EF ? P_FIRST : P_NORMAL;
  mb_expect(b, STAGE);
  if (it & I_Q) {
    const u32 g = ((it >> 20) & 127) * 2 + rank;
#pragma unroll
    for (int j = 0; j < 2; j++) {
      asm volatile(
          "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_"
          "hint [%0],[%1,{%3,%3,%3,%4}],[%2],%5;" ::"r"(d + j * 32768),
          "l"(&p.ql), "r"(b), "r"(0), "r"(g * 8 + j * 4), "l"(pol)
          : "memory");
    }
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_"
        "hint [%0],[%1,{%3,%4}],[%2],%5;" ::"r"(d + ROPE),
        "l"(&p.qr), "r"(b), "r"(0), "r"(g * 64), "l"(pol)
        : "memory");
  } else {  // rank 0 brings the first 32 latents, rank 1 the rest and the rope
    const u32 g = (it & 8191) * 2 + rank;
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
        "cluster.L2::cache_hint [%0],[%1,{%3,%3,%3,%4}],[%2],%5,%6;" ::"r"(d + rank * 32768),
        "l"(&p.kl), "r"(b), "r"(0), "r"(g * 4), "h"((uint16_t)3), "l"(pol)
        : "memory");
    if (rank)
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
          "cluster.L2::cache_hint [%0],[%1,{%3,%4}],[%2],%5,%6;" ::"r"(d + ROPE),
          "l"(&p.kr), "r"(b), "r"(0), "r"((it & 8191) * 64), "h"((uint16_t)3), "l"(pol)
          : "memory");
  }
}
DEV void load_item(const Params& p, u32 sb, int i, u32 st) {
  load(p, sb, lds(sb + ITEMS + 4 * i), st);
  TR(256, i, 0)
}
// META word 1, for the last segment: first cluster 0..7, combining clusters 8..15, all
// clusters 16..23, sequence 24..30.
DEV void my_rows(u32 meta, u32& r0, u32& nr) {
  r0 = meta & 255;
  nr = meta >> 8;
}
DEV void axpy(float* a, uint4 v, float w) {
  const u32 x[4] = {v.x, v.y, v.z, v.w};
#pragma unroll
  for (int e = 0; e < 4; e++) {
    a[2 * e] += w * __uint_as_float(x[e] << 16);
    a[2 * e + 1] += w * __uint_as_float(x[e] & 0xffff0000u);
  }
}

__global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(384, 1)
    mla(const __grid_constant__ Params p) {
  extern __shared__ __align__(1024) char smem[];
  const u32 sb = (u32)__cvta_generic_to_shared(smem);
  const u32 rank = blockIdx.x & 1, cl = blockIdx.x >> 1;
  const u32 warp = uni(threadIdx.x >> 5);
  int n;
  STAMP(threadIdx.x == 0, 0)
  CLK(threadIdx.x == 0, 14) {  // ---- schedule: an even split of (OV + pages) units per sequence
    const int tid = threadIdx.x, lane = tid & 31;
    int* start = (int*)(smem + QR);
    int* len = start + 256;
    if (warp < 4) {
      const int mine = tid < p.seqs ? __ldg(p.lengths + tid) : 0;
      int pos = tid;
      if (p.fold) {  // order: longest, shortest, second longest, ...
        float* key = (float*)(start + 384);
        const float me = tid < p.seqs ? (float)(((mine + 63) >> 6) * 128 + tid) : 4e6f;
        key[tid] = me;
        bar_sync(1, 128);
        float r0 = 0, r1 = 0;
#pragma unroll 1
        for (int j = 0; j < p.seqs; j += 32) {
#pragma unroll
          for (int e = 0; e < 8; e++) {
            const float4 k = ((const float4*)(key + j))[e];
            r0 += __saturatef(me - k.x) + __saturatef(me - k.y);
            r1 += __saturatef(me - k.z) + __saturatef(me - k.w);
          }
        }
        const int r = (int)(r0 + r1);
        if (tid < p.seqs) pos = 2 * r >= p.seqs ? 2 * (p.seqs - 1 - r) : 2 * r + 1;
      }
      len[pos] = mine | tid << 24;
      bar_sync(1, 128);
      if (warp == 0) {
        int4 v = ((const int4*)len)[lane];
        if (p.fold ==
            1) {  // the lower index goes first: its Q is more likely to have been prefetched
          v = make_int4(min(v.x, v.y), max(v.x, v.y), min(v.z, v.w), max(v.z, v.w));
          ((int4*)len)[lane] = v;
        }
        const int l[4] = {v.x, v.y, v.z, v.w};
        int c[4], sum = 0;
#pragma unroll
        for (int j = 0; j < 4; j++) {
          c[j] = sum;
          sum += lane * 4 + j < p.seqs ? (((l[j] & 0xffffff) + 63) >> 6) + OV : 0;
        }
        const int worst = __reduce_max_sync(~0u, max(c[2], sum - c[2]));
        int inc = sum;
#pragma unroll
        for (int d = 1; d < 32; d *= 2) {
          int t = __shfl_up_sync(~0u, inc, d);
          if (lane >= d) inc += t;
        }
        const int e = inc - sum;
        ((int4*)start)[lane] = make_int4(e + c[0], e + c[1], e + c[2], e + c[3]);
        if (lane == 31) {  // if the pairs are even enough, each gets clusters of its own, which
                           // saves splits
          start[128] = inc;
          start[129] = p.fold && (worst - OV) * p.nc * 2 <=
                                     p.fold * (2 * (inc - OV) + (p.fold == 1 ? 6 : FOLD2) * p.nc);
        }
      }
    } else if (warp == 4) {
      if (lane < 3) {
        mb_init(sb + FULL + 8 * lane, 1);
        mb_init(sb + EMPTY + 8 * lane, 16);
      }
      if (lane < 6) mb_init(sb + PRDY + 8 * lane, 4);
      if (lane == 0) mb_init(sb + CBAR, 128);
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    } else if (warp == 6) {
      if (QP && lane == 0 && blockIdx.x < 128) {
        const u32 k = min(p.seqs, QP);
        l2pf(p.pql + blockIdx.x * k * 1024, k * 1024, P_NORMAL);
        l2pf(p.pqr + blockIdx.x * k * 128, k * 128, P_NORMAL);
      }
    } else if (warp == 5) {
      const int e = (blockIdx.x * 8 + lane) * 8;
      if (lane < 8 && e < p.seqs * p.width)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(p.table + e));
    } else if (warp == 8) {
      if (lane < 6) asm volatile("prefetch.tensormap [%0];" ::"l"(&p.kl + lane) : "memory");
    }
    __syncwarp();
    asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
    __syncthreads();
    u32 cb = 0, nc = p.nc;
    int base = OV, end = start[128];
    if (start[129]) {
      const u32 g = min(cl >> (p.fold - 1), (u32)p.seqs / 2 - 1);
      cb = g * p.fold;
      nc = p.fold;
      base = start[2 * g] + OV;
      end = start[2 * g + 2];
    }
    const u32 T = end - base, lc = cl - cb;
    nc = min(nc, T);
    const int u0 = base + min(T * lc / nc, T - 1), u1 = base + T * (lc + 1) / nc,
              u = min(u0 + tid, end - 1);
    int sf = 0, sl = 0, s = 0, ul = min(u1, end) - 1;
#pragma unroll
    for (int d = 64; d; d >>= 1) {
      if (start[sf + d] <= u0) sf += d;
      if (start[sl + d] <= ul) sl += d;
      if (start[s + d] <= u) s += d;
    }
    const int uf = max(u0, start[sf] + OV);
    n = 0;
    if (lc < nc && uf < u1) {
      if (ul < start[sl] + OV) {
        ul = start[sl] - 1;
        sl--;
      }
      n = ul - uf + 2 - (sl - sf) * (OV - 1);
      if (tid == 256) load(p, sb, I_Q | (len[sf] >> 24) << 20, (3 - n % 3) % 3);
      const int b = start[s] + OV, e = start[s + 1], pg = u - b, seq = len[s] >> 24;
      if (u0 + tid < u1 && pg >= 0) {
        u32* item = (u32*)(smem + ITEMS) + 1 + (u - uf) - (s - sf) * (OV - 1);
        const u32 page = __ldg(p.table + seq * p.width + pg);
        if (u == uf || pg == 0) item[-1] = I_Q | seq << 20;
        item[0] = page | min(64, (len[s] & 0xffffff) - pg * 64) << 13 | seq << 20 |
                  (u == e - 1 ? I_LAST : 0) | (u == ul ? I_LAST | I_FINAL : 0) |
                  (b < u0 || e > u1 ? I_SPLIT : 0) | (u + 3 <= min(e - 1, ul) ? I_EARLY : 0);
      }
      if (tid == 383) {
        const u32 c0 = ((start[sl] + OV - base + 1) * nc - 1) / T,
                  c1 = ((start[sl + 1] - base) * nc - 1) / T;
        const u32 k = c1 - c0 + (base + T * (c1 + 1) / nc <= start[sl + 1] + OV);
        const u32 r0 = 64 * (lc - c0) / k, r1 = 64 * (lc - c0 + 1) / k;
        u32* meta = (u32*)(smem + META);
        meta[0] = cb + ((start[sf] + OV - base + 1) * nc - 1) / T;
        meta[1] = (cb + c0) | k << 8 | (c1 - c0 + 1) << 16 | (len[sl] >> 24) << 24;
        meta[2] = r0 | (r1 - r0) << 8;
      }
    }
    __syncthreads();
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    n = uni(n);
    if (n == 0) return;
  }
  STAMP(threadIdx.x == 0, 1)
  u32 st = (3 - n % 3) % 3;  // the last item lands in stage 2
  u32 phases = 0;            // one bit per stage
  int i = 0;
#define NEXT                   \
  {                            \
    phases ^= 1u << st;        \
    st = st == 2 ? 0 : st + 1; \
    i++;                       \
  }
#define PH ((phases >> st) & 1)
  if (threadIdx.x == 256) load_item(p, sb, 1, (st + 1) % 3);
#ifdef PROF
  if (threadIdx.x == 0) {
    u32 sm;
    asm volatile("mov.u32 %0,%%smid;" : "=r"(sm));
    u64* x = (u64*)(p.ws + W_PROF) + blockIdx.x * 16;
    x[10] = sm;
    x[11] = n;
  }
#endif
  __syncwarp();

  if (warp < 4) {  // ---- scores and softmax
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(RS));
    // Registers are very short here, so the ring's state is one word: stage 0..1, phases 2..4,
    // item 8...
    u32 z = st, it;
#define ZS (z & 3)
#define ZP ((z >> (2 + ZS)) & 1)
#define ZI (z >> 8)
#define ZNEXT z = (z ^ (4u << ZS)) + (z & 2 ? 254 : 257);
    do {
      u32 q[128];
      mb_wait(sb + FULL + 8 * ZS, ZP);
      {
        const u32 t = fresh_tid(), lane = t & 31, base = sb + ZS * STAGE;
        const u32 a = base + ((t >> 5) * 2 + ((t >> 3) & 1)) * 8192 + (t & 7) * 128 +
                      ((((t >> 4) & 1) ^ (t & 7)) << 4);
#pragma unroll
        for (int j = 0; j < 4; j++)
          sts4(sb + QR + t * 16 + j * 2048, lds4(base + ROPE + t * 16 + j * 2048));
#pragma unroll
        for (int k = 0; k < 32; k++)
          asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3},[%4];"
                       : "=r"(q[4 * k]), "=r"(q[4 * k + 1]), "=r"(q[4 * k + 2]), "=r"(q[4 * k + 3])
                       : "r"((a ^ ((k & 3) << 5)) + (k >> 2) * 1024)
                       : "memory");
#pragma unroll
        for (int k = 0; k < XL + XB; k++) {
          const u32* x = q + 4 * (k < XL ? k : 32 - XL - XB + k);
          asm volatile("st.global.v4.u32 [%0],{%1,%2,%3,%4};" ::"l"(
                           p.ws + W_Q + (blockIdx.x * 16384 + t * 16) + k * 2048),
                       "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3])
                       : "memory");
        }
        fence_async();
        bar_sync(1, 128);
        mb_arrive_if(sb + PRDY + 8 * ZS + 24 * lane, lane < 2);
      }
      ZNEXT
      float m0 = -INFINITY, m1 = -INFINITY, l0 = 0, l1 = 0;
      u32 owed = 0;
      auto reload = [&](u32* x, int k) {
        asm volatile("ld.global.ca.v4.u32 {%0,%1,%2,%3},[%4];"
                     : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                     : "l"(p.ws + W_Q + (blockIdx.x * 16384 + fresh_tid() * 16) + k * 2048)
                     : "memory");
      };
#if TRIM
      u32 kd = uni(dlo(sb + ZS * STAGE)), hold = 0;
#pragma unroll
      for (int k = 0; k < XL; k++) reload(q + 4 * k, k);
#endif
      do {
        float s[32];
#if TRIM
        it = lds(sb + ITEMS + 4 * ZI);
        TR(0, ZI, 1)
        mb_wait_unless(sb + FULL + 8 * ZS, ZP, hold);
#else
#pragma unroll
        for (int k = 0; k < XL; k++) reload(q + 4 * k, k);
        it = uni(lds(sb + ITEMS + 4 * ZI));
        const u32 kd = uni(dlo(sb + ZS * STAGE));
        TR(0, ZI, 1)
        mb_wait(sb + FULL + 8 * ZS, ZP);
#endif
        TR(0, ZI, 2)
        WG_FENCE;
        qk_first(s, q, kd);
#pragma unroll
        for (int k = 1; k < 32; k++) {
          if (XB && (k == XL || k == 16))
            asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
          if (XB && k == 16) {
            asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
#pragma unroll
            for (int j = 0; j < XB; j++) reload(q + 4 * (32 - XB + j), XL + j);
          }
          if (XB && k == 32 - XB) WG_FENCE;
          qk_rs(s, q + 4 * k, kd + (k >> 2) * 64 + (k & 3) * 2);
          if (k == DEFER) mb_arrive_if(owed, owed);
        }
#pragma unroll
        for (int k = 0; k < 4; k++) {
          qk_ss(s, dlo(sb + QR) + 2 * k, kd + ROPE / 16 + 2 * k);
          if (32 + k == DEFER) mb_arrive_if(owed, owed);
        }
        WG_COMMIT;
        if (TRIM) it = uni(it);
        const u32 tp = fresh_tid();
        WG_WAIT;
        asm volatile("" : "+r"(z));
        asm volatile("" : A32("+f", s, 0)::"memory");
        TR(0, ZI, 3)
        const int valid = (it >> 13) & 127;
        if (valid < 64) {
          const int v = valid - (tp & 3) * 2;
#pragma unroll
          for (int j = 0; j < 32; j++)
            if ((j >> 2) * 8 + (j & 1) >= v) s[j] = -INFINITY;
        }
        float x0 = fmaxf(s[0], s[1]), x1 = fmaxf(s[2], s[3]);
#pragma unroll
        for (int j = 4; j < 32; j += 4) {
          x0 = fmaxf(x0, fmaxf(s[j], s[j + 1]));
          x1 = fmaxf(x1, fmaxf(s[j + 2], s[j + 3]));
        }
        float a0 = 1, a1 = 1;  // the reference point moves only when it is exceeded by 2^6
        if (__any_sync(~0u, x0 - m0 > 6 / SC || x1 - m1 > 6 / SC)) {
          x0 = fmaxf(x0, __shfl_xor_sync(~0u, x0, 1));
          x1 = fmaxf(x1, __shfl_xor_sync(~0u, x1, 1));
          x0 = fmaxf(x0, __shfl_xor_sync(~0u, x0, 2));
          x1 = fmaxf(x1, __shfl_xor_sync(~0u, x1, 2));
          if (x0 - m0 > 6 / SC) {
            a0 = ex2((m0 - x0) * SC);
            m0 = x0;
          }
          if (x1 - m1 > 6 / SC) {
            a1 = ex2((m1 - x1) * SC);
            m1 = x1;
          }
          l0 *= a0;
          l1 *= a1;
        }
        const u32 slot = ZS * 256 + (tp >> 2) * 8;
        sts2(sb + ALPHA + slot, a0, a1);
        bar_sync(1, 128);  // P replaces the rope tile, which every warp must have finished with
        const u32 pa = sb + ZS * STAGE + ROPE + ((tp >> 5) * 16 + (tp & 15)) * 128 +
                       ((((tp >> 4) & 1) ^ (tp & 7)) << 4);
        const u32 ns = z & 2 ? 0 : ZS + 1;
        const bool both = FD && mb_test(sb + FULL + 8 * ns, (z >> (2 + ns)) & 1) && !(it & I_LAST);
#pragma unroll
        for (int k = 0; k < 4; k++) {
          float* e = s + 8 * k;
#pragma unroll
          for (int j = 0; j < 8; j++) e[j] = ex2((e[j] - (j & 2 ? m1 : m0)) * SC);
          l0 += (e[0] + e[1]) + (e[4] + e[5]);
          l1 += (e[2] + e[3]) + (e[6] + e[7]);
          stsm(pa ^ (k << 5), pack(e[0], e[1]), pack(e[2], e[3]), pack(e[4], e[5]),
               pack(e[6], e[7]));
          if (k == MID && !both) {
            fence_async();
            __syncwarp();
            mb_arrive_if(sb + PRDY + 8 * ZS, elect());
          }
#if TRIM
          if (k == 2) {
#pragma unroll
            for (int j = 0; j < XL; j++) reload(q + 4 * j, j);
            kd = uni(dlo(sb + ns * STAGE));
            hold = mb_test(sb + FULL + 8 * ns, (z >> (2 + ns)) & 1);
          }
#endif
        }
        if (it & I_LAST) {
          l0 += __shfl_xor_sync(~0u, l0, 1);
          l1 += __shfl_xor_sync(~0u, l1, 1);
          l0 += __shfl_xor_sync(~0u, l0, 2);
          l1 += __shfl_xor_sync(~0u, l1, 2);
          sts2(sb + INV + ZS * 256 + (fresh_tid() >> 2) * 8, rcp(l0), rcp(l1));
          // Only the first and the last segment can be split; each has its own log-sum-exp slot.
          if (it & I_SPLIT) {
            const u32 t = fresh_tid(), row = (t >> 5) * 16 + ((t & 31) >> 2) + (t & 1) * 8;
            const float lse = (t & 1 ? m1 : m0) * SC + __log2f(t & 1 ? l1 : l0);
            if (!(t & 2)) ((float*)(smem + (it & I_FINAL ? LSE : SMEM - 256)))[row] = lse;
          }
        }
        fence_async();
        __syncwarp();
        const u32 lane = tp & 31, rdy = sb + PRDY + 8 * ZS;
        TR(0, ZI, 4)
        ZNEXT
        // If the next page is here, hold back half of PV so that it runs under the next softmax.
#if TRIM
        if (DEFER < 0 || (it & I_LAST)) hold = 0;
#else
        const bool hold = DEFER > 0 && !(it & I_LAST) && mb_test(sb + FULL + 8 * ZS, ZP);
#endif
        mb_arrive_if(rdy + 24, lane == 0 && !hold);
        owed = lane == 0 && hold ? rdy + 24 : lane == 1 && both ? rdy : 0;
      } while (!(it & I_LAST));
    } while (!(it & I_FINAL));
    STAMP(threadIdx.x == 0, 5)
    const u32 meta = lds(sb + META + 4), np = (meta >> 16) & 255;
    bar_sync(5, 384);  // stages 0 and 1 are free
    if (np == 1) return;
    const u32 t = fresh_tid(), c0 = meta & 255, k = (meta >> 8) & 255;
    u32 r0, nr;
    my_rows(lds(sb + META + 8), r0, nr);
    bool copies = false;
    if (t < np - 1) {
      const u32 j = t + (c0 + t >= cl);
      u64* f = (u64*)(p.ws + W_FLAG) + blockIdx.x * 66 + c0 + j;
      u64 v;
      do {
        asm volatile("ld.acquire.gpu.global.u64 %0,[%1];" : "=l"(v) : "l"(f) : "memory");
      } while (v != p.token);
      if (nr) {
        asm volatile("fence.proxy.async;" ::: "memory");
        const u32 slot = ((c0 + j) * 2 + rank) * 2 + (j < k);
        mb_expect(sb + CBAR, nr * 1024 + 256);
        bulk(sb + t * nr * 1024, p.ws + W_PART + slot * 65536 + r0 * 1024, nr * 1024, sb + CBAR);
        bulk(sb + CLSE + t * 256, p.ws + W_LSE + slot * 256, 256, sb + CBAR);
        copies = true;
      }
      *f = 0;  // so that a replay with the same token is right too
    }
    mb_arrive_if(sb + CBAR, !copies);
    __syncwarp();
  } else {  // ---- P times V: 256 columns per warpgroup; warp 8 also refills the ring
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(RP));
    const u32 h = (warp >> 2) - 1;
    if (warp == 8) {
      if (n > 2 && (fresh_tid() & 31) == 0) {
        if (LATE3) mb_wait(sb + FULL + 8 * st, 0);
        load_item(p, sb, 2, (st + 2) % 3);
      }
      __syncwarp();
    }
    auto release =
        [&](u32 to) {  // to: a bit for each rank that may now refill its part of the stage
          __syncwarp();
          const u32 go = elect() && i + 3 < n ? to : 0;
          mb_arrive_at_if(sb + EMPTY + 8 * st, 0, go & 1);
          mb_arrive_at_if(sb + EMPTY + 8 * st, 1, go & 2);
        };
    // Warp 8 refills the stages of items before `lim` as they become free, but only until `bar`
    // lets it compute.
    u32 y = warp == 8 ? st | 3 << 8
                      : 5;  // the next refill, packed like z; in warp 4, the next prefetch
    auto refill = [&](int lim, bool watch, u32 bar, bool eager) {
      if (warp == 8) {
#pragma unroll 1
        while ((int)(y >> 8) < min(lim + 3, n)) {
          const u32 ys = y & 3, next = lds(sb + ITEMS + 4 * (y >> 8));
          const u32 te = mb_test(sb + EMPTY + 8 * ys, (y >> (2 + ys)) & 1),
                    tr = watch ? mb_test(bar, PH) : 0;
          const bool e = __all_sync(~0u, te), r = watch && __all_sync(~0u, tr);
          if (e && (eager || !r)) {
            if (elect()) {
              load(p, sb, next, ys);
              TR(256, y >> 8, 0)
            }
            __syncwarp();
            y = (y ^ (4u << ys)) + (y & 2 ? 254 : 257);
          } else if (r)
            break;
        }
      }
    };
    mb_wait(sb + PRDY + 8 * st, PH);  // Q has been read
    release(3);
    NEXT do {
      float o[128];
#pragma unroll
      for (int j = 0; j < 128; j++) o[j] = 0;
      u32 it;
      while (true) {
        if (i == n - 1) bar_arrive(5, 384);
        refill(i, true, sb + PRDY + 8 * st, EAGER);
        it = lds(sb + ITEMS + 4 * i);
        mb_wait(sb + PRDY + 8 * st, PH);
        STAMP(threadIdx.x == 128 && (i == 1 || i == n / 2 || i == n - 1), i == 1       ? 2
                                                                          : i == n - 1 ? 4
                                                                                       : 3)
        const float2 a = lds2(sb + ALPHA + st * 256 + ((threadIdx.x & 127) >> 2) * 8);
        if (__any_sync(~0u, a.x != 1.f || a.y != 1.f)) {
#pragma unroll
          for (int j = 0; j < 128; j++) o[j] *= j & 2 ? a.y : a.x;
        }
        const u32 d = dlo(sb + st * STAGE);
        asm volatile("" : A128("+f", o)::"memory");
        WG_FENCE;
#pragma unroll
        for (int k = 0; k < 2; k++) pv(o, d + ROPE / 16 + 2 * k, d + h * 256 + k * 1024);
        WG_COMMIT;
        it = uni(it);
        if (INF) refill(i, true, sb + PRDY + 24 + 8 * st, true);
        bool early = false;
        if (!JOIN || !__all_sync(~0u, mb_test(sb + PRDY + 24 + 8 * st, PH))) {
          WG_WAIT;
          TR(256, i, 5)
          early = EARLY && (it & I_EARLY);
          release(early);
          refill(i + (early && !rank), true, sb + PRDY + 24 + 8 * st, !FD);
          mb_wait(sb + PRDY + 24 + 8 * st, PH);
        }
        TR(256, i, 6)
        WG_FENCE;
#pragma unroll
        for (int k = 2; k < 4; k++) pv(o, d + ROPE / 16 + 2 * k, d + h * 256 + k * 1024);
        WG_FINISH;
        asm volatile("" : A128("+f", o)::"memory");
        TR(256, i, 7)
        if (it & I_LAST) break;
        release(early ? 2 : 3);
        if (PF && warp == 4) {
#pragma unroll 1
          for (int k = 0; k < 2 && (int)y < min(n, i + 4 + PF); k++, y++) {
            if (elect()) prefetch_item(p, sb, y);
            __syncwarp();
          }
        }
        NEXT
      }
      // The result is staged where the next Q was, or at the end in this warpgroup's own part of
      // the last stage.
      const u32 t = fresh_tid() & 127, lane = t & 31;
      const float2 inv = lds2(sb + INV + st * 256 + (t >> 2) * 8);
      const bool final = i == n - 1, split = it & I_SPLIT;
      if (final) {
        if (h)
          bar_sync(3, 128);
        else
          bar_sync(2, 128);
      } else {
        release(3);
        NEXT refill(i, false, 0, true);
        mb_wait(sb + PRDY + 8 * st, PH);  // Q has been read
      }
      const u32 mine = sb + st * STAGE + (warp & 3) * 16384 + h * 4096;
      const u32 a =
          mine + ((lane >> 3) & 1) * 8192 + (lane & 7) * 128 + (((lane >> 4) ^ (lane & 7)) << 4);
#pragma unroll
      for (int j = 0; j < 16; j++) {
        const float* e = o + 8 * j;
        stsm((a ^ ((j & 3) << 5)) + (j >> 2) * 1024, pack(e[0] * inv.x, e[1] * inv.x),
             pack(e[2] * inv.y, e[3] * inv.y), pack(e[4] * inv.x, e[5] * inv.x),
             pack(e[6] * inv.y, e[7] * inv.y));
      }
      fence_async();
      __syncwarp();
      const u32 meta = lds(sb + META + 4), slot = blockIdx.x * 2 + final;
      STAMP(threadIdx.x == 128 && final, 6)
      if (final && split && ((meta >> 8) & 255) == 1) break;  // nobody else needs it
      u32 r0 = 0, nr = 0;
      if (final && split) my_rows(lds(sb + META + 8), r0, nr);
      if (!TS && final && split) {
        uint4 v[16];
#pragma unroll
        for (int r = 0; r < 16; r++)
          v[r] = lds4(mine + (r >> 3) * 8192 + (lane >> 3) * 1024 + (r & 7) * 128 +
                      (((lane ^ r) & 7) << 4));
        char* g = p.ws + W_PART + slot * 65536 + (warp & 3) * 16384 + h * 512 + lane * 16;
#pragma unroll
        for (int r = 0; r < 16; r++)
          if ((warp & 3) * 16 + r - r0 >= nr) *(uint4*)(g + r * 1024) = v[r];
      } else {
        if (lane == 0) {
          const u32 g = (split ? slot : ((it >> 20) & 127) * 2 + rank) * 8 + (warp & 3) * 2;
#pragma unroll
          for (int j = 0; j < 2; j++) {
            const u32 row = (warp & 3) * 16 + j * 8;
            if (row < r0 || row + 8 > r0 + nr)
              asm volatile(
                  "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group "
                  "[%0,{%2,%2,%3,%4}],[%1];" ::"l"(&p.o + split),
                  "r"(mine + j * 8192), "r"(0), "r"(h * 4), "r"(g + j)
                  : "memory");
          }
          asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" ::
                           : "memory");
        }
        release(3);
        if (split) {
          refill(i + 1, false, 0, true);
          if (lane == 0)
            asm volatile("cp.async.bulk.wait_group 0;\nfence.proxy.async.global;" ::: "memory");
          __syncwarp();
        }
      }
      if (split) {
        if (warp == 5)
          ((float2*)(p.ws + W_LSE + slot * 256))[lane] =
              lds2(sb + (final ? LSE : SMEM - 256) + lane * 8);
        if (warp == 4) {
          bar_sync(4, 256);
          const u32 c0 = final ? meta & 255 : lds(sb + META),
                    c1 = final ? c0 + ((meta >> 8) & 255) : cl;
#pragma unroll 1
          for (u32 c = c0 + lane; c < c1; c += 32)
            if (c != cl)
              asm volatile("st.release.gpu.global.u64 [%0],%1;" ::"l"((u64*)(p.ws + W_FLAG) +
                                                                      (c * 2 + rank) * 66 + cl),
                           "l"(p.token)
                           : "memory");
          __syncwarp();
        } else
          bar_sync(4, 256);
      }
      STAMP(threadIdx.x == 128 && final, 7)
      NEXT
    }
    while (i < n);
    if (((lds(sb + META + 4) >> 16) & 255) == 1) return;
  }
  // ---- combine this CTA's share of the rows of its last sequence
  const u32 meta = lds(sb + META + 4), others = ((meta >> 16) & 255) - 1, lane = fresh_tid() & 31;
  u32 r0, nr;
  my_rows(lds(sb + META + 8), r0, nr);
  // Warp 3 has nothing to do yet, and goes through the loop once without storing, to warm the
  // instruction cache.
#pragma unroll 1
  for (u32 dry = warp == 3;; dry = 0) {
    asm volatile("" : "+r"(dry));
    if (!dry) {
      bar_sync(6, 384);
      mb_wait(sb + CBAR, 0);
    }
    STAMP(threadIdx.x == 0, 8)
#pragma unroll 1
    for (u32 r = warp; r < nr; r += dry ? 64 : 12) {
      const u32 row = r0 + r;
      const float* ls = (const float*)(smem + CLSE) + row;
      const char* own = smem + 2 * STAGE + (row >> 3) * 8192 + (lane >> 3) * 1024 +
                        (row & 7) * 128 + (((lane ^ row) & 7) << 4);
      const uint4 v0 = *(const uint4*)own, v1 = *(const uint4*)(own + 4096);
      const float lo = ((const float*)(smem + LSE))[row];
      float m = lo, acc[16] = {};
#pragma unroll 1
      for (u32 j = 0; j < others; j += 2)
        m = fmaxf(m, fmaxf(ls[j * 64], ls[min(j + 1, others - 1) * 64]));
      float sum = ex2(lo - m);
      axpy(acc, v0, sum);
      axpy(acc + 8, v1, sum);
#pragma unroll 2
      for (u32 j = 0; j < others; j++) {
        const float w = ex2(ls[j * 64] - m);
        const uint4* x = (const uint4*)(smem + (j * nr + r) * 1024) + lane;
        sum += w;
        axpy(acc, x[0], w);
        axpy(acc + 8, x[32], w);
      }
      const float f = rcp(sum);
      uint4* g = (uint4*)(p.out + ((meta >> 24) * 2 + rank) * 65536 + row * 1024) + lane;
#pragma unroll
      for (int e = 0; e < 2; e++) {
        const float* a = acc + 8 * e;
        asm volatile(
            "{.reg .pred p; setp.eq.u32 p,%5,0; @p st.global.v4.u32 [%0],{%1,%2,%3,%4};}" ::"l"(
                g + 32 * e),
            "r"(pack(a[0] * f, a[1] * f)), "r"(pack(a[2] * f, a[3] * f)),
            "r"(pack(a[4] * f, a[5] * f)), "r"(pack(a[6] * f, a[7] * f)), "r"(dry)
            : "memory");
      }
    }
    if (!dry) break;
  }
  STAMP(threadIdx.x == 0, 9) CLK(threadIdx.x == 0, 15)
}

extern "C" size_t workspace_bytes(int, int) {
  return W_END;
}

extern "C" void run(const void* q_latent, const void* q_rope, const void* latent_cache,
                    const void* rope_cache, const int* page_table, const int* lengths, void* out,
                    int SEQS, int MEAN_PAGES, void* workspace, cudaStream_t stream) {
  static decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  static int clusters = 0;
  static std::atomic<u64> calls{(u64)std::chrono::steady_clock::now().time_since_epoch().count()};
  cudaFuncSetAttribute(mla, cudaFuncAttributeMaxDynamicSharedMemorySize, SMEM);
  if (!encode) {
    cudaDriverEntryPointQueryResult qr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000,
                                     cudaEnableDefault, &qr);
    cudaLaunchConfig_t c = {};
    cudaLaunchAttribute at;
    at.id = cudaLaunchAttributeClusterDimension;
    at.val.clusterDim.x = 2;
    at.val.clusterDim.y = at.val.clusterDim.z = 1;
    c.gridDim = 132;
    c.blockDim = 384;
    c.dynamicSmemBytes = SMEM;
    c.attrs = &at;
    c.numAttrs = 1;
    if (cudaOccupancyMaxActiveClusters(&clusters, mla, &c) != cudaSuccess || clusters < 1) {
      cudaGetLastError();
      clusters = 66;
    }
    clusters = std::min(clusters, 66);
  }
  Params p;
  auto latent = [&](CUtensorMap* m, const void* x, u64 rows, bool store = false) {
    cuuint64_t d[4] = {64, 8, 8, rows / 8}, s[3] = {1024, 128, 8192};
    cuuint32_t b[4] = {64, 8, store ? 4u : 8u, store ? 1u : 4u}, e[4] = {1, 1, 1, 1};
    encode(m, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 4, (void*)x, d, s, b, e,
           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
           CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  auto rope = [&](CUtensorMap* m, const void* x, u64 rows, u32 box) {
    cuuint64_t d[2] = {64, rows}, s[1] = {128};
    cuuint32_t b[2] = {64, box}, e[2] = {1, 1};
    encode(m, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, (void*)x, d, s, b, e,
           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
           CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  const u64 tokens = 64ull * SEQS * MEAN_PAGES;
  latent(&p.kl, latent_cache, tokens);
  rope(&p.kr, rope_cache, tokens, 64);
  latent(&p.ql, q_latent, SEQS * 128);
  rope(&p.qr, q_rope, SEQS * 128, 64);
  latent(&p.o, out, SEQS * 128, true);
  latent(&p.part, (char*)workspace + W_PART, 264 * 64, true);
  p.pkl = (const char*)latent_cache;
  p.pkr = (const char*)rope_cache;
  p.pql = (const char*)q_latent;
  p.pqr = (const char*)q_rope;
  p.table = page_table;
  p.lengths = lengths;
  p.out = (char*)out;
  p.ws = (char*)workspace;
  p.token = (++calls * 0x9E3779B97F4A7C15ull) | 1;
  p.seqs = SEQS;
  p.width = 2 * MEAN_PAGES;
  p.nc = clusters;
  p.fold = SEQS % 2 ? 0 : clusters / (SEQS / 2);
  if (p.fold > 2 || (p.fold == 2 && FOLD2 < 0)) p.fold = 0;
  mla<<<2 * clusters, 384, SMEM, stream>>>(p);
#ifdef PROF
  static int count = 0;
  if (++count % 16 == 8) {
    static u64 t[132][16];
    const u64 none = 0x7f7f7f7f7f7f7f7full;
    cudaStreamSynchronize(stream);
    cudaMemcpy(t, p.ws + W_PROF, sizeof t, cudaMemcpyDeviceToHost);
    const char* name[10] = {"start",        "scheduled", "first page", "middle page", "last page",
                            "softmax done", "staged",    "published",  "gathered",    "end"};
    u64 t0 = ~0ull;
    for (auto& r : t) t0 = std::min(t0, r[0]);
    for (int k = 0; k < 10; k++) {
      double v[132];
      int c = 0;
      for (auto& r : t)
        if (r[k] != none) v[c++] = (r[k] - t0) * 1e-3;
      std::sort(v, v + c);
      if (c)
        printf("    %-13s n %3d min %.2f p25 %.2f med %.2f p75 %.2f max %.2f\n", name[k], c, v[0],
               v[c / 4], v[c / 2], v[3 * c / 4], v[c - 1]);
    }
    for (auto& r : t)
      if (r[9] != none) {
        printf("    %d clusters, %.3f GHz\n", clusters, double(r[15] - r[14]) / (r[9] - r[0]));
        break;
      }
    static u32 tr[132][256][8];
    cudaMemcpy(tr, p.ws + W_TR, sizeof tr, cudaMemcpyDeviceToHost);
    printf(
        "    mean cycles since start by item, rank 0 | rank 1: issue, want, have, QK done, softmax "
        "done, PVa done, PVb go, PVb done\n");
    for (int j = 1; j < 36; j++) {
      printf("    %2d", j);
      for (int r = 0; r < 2; r++) {
        for (int k = 0; k < 8; k++) {
          double a = 0;
          int c = 0;
          for (int b = r; b < 132; b += 2)
            if (tr[b][j][2] != 0x7f7f7f7f) {
              a += (int)(tr[b][j][k] - (u32)t[b][14]);
              c++;
            }
          printf(" %6.0f", c ? a / c : 0.);
        }
        printf(r ? "\n" : " |");
      }
    }
    for (int b : {81}) {
      printf("    CTA %d\n", b);
      for (int j = 1; j < 36 && j < (int)t[b][11]; j++) {
        printf("    %2d", j);
        for (int k = 0; k < 8; k++)
          printf(" %6d", tr[b][j][k] == 0x7f7f7f7f ? 0 : (int)(tr[b][j][k] - (u32)t[b][14]));
        printf("\n");
      }
    }
    fflush(stdout);
  }
#endif
}
