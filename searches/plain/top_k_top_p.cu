#define FZD 4200
#define RING 2
// One cluster of C CTAs per row. Each CTA streams its slice, keeps the logits above a sampled
// threshold, and sends them to its peers. Every CTA then finds the cut (checked; exact slow path
// otherwise) and writes its own slice. An extra warp zero-fills the slice meanwhile.
#include <cuda_runtime.h>
#include <cfloat>
#include <cmath>
#include <cstdint>
#ifndef TMA
#define TMA 0  // few rows: bulk loads instead of cp.async
#endif
#ifndef COMMON
#define COMMON 1  // few rows: one threshold for the cluster
#endif
#ifndef ZE
#define ZE 8  // few rows: blocks (of 8) zeroed at FZD; the rest once the candidates are sent
#endif
#ifndef RING
#define RING \
  1  // C = 2, one CTA per SM: chunks in flight through shared memory; 0: through registers
#endif
#ifndef RING1
#define RING1 1  // the same for C = 1 (at most 1)
#endif
#ifndef SPLIT
#define SPLIT 1  // few rows: the last chunk is compacted separately
#endif
#ifndef FZD
#define FZD 3500  // few rows: the zero fill starts after this many clocks
#endif
#ifndef ZCH1
#define ZCH1 0  // ZCH for C = 1
#endif
#ifndef ZD
#define ZD 3000  // C >= 8: the zero fill starts after this many clocks; 0: when the loads are in
#endif
#ifndef ZCH
#define ZCH 2  // C < 8: the zero fill starts this many chunks before the last is in
#endif
#ifndef LDPOL
#define LDPOL 1  // 1: evict_first loads
#endif
#ifndef STPOL
#define STPOL 0  // 1: evict_first zero fill
#endif
#ifndef PROF
#define PROF 0
#endif
#if PROF
#include <cstdio>
#define STAMP(i)                                                      \
  do {                                                                \
    if (tid == 0 || (tid == T && blockDim.x == T + 32 && (i) > 10)) { \
      volatile u32* st_ = s.stamp + (i);                              \
      *st_ = 0;                                                       \
      *st_ = (u32)clock();                                            \
    }                                                                 \
    __syncwarp();                                                     \
  } while (0)
#else
#define STAMP(i)
#endif
#if PROF > 1
#define STAMP2(i) STAMP(i)
#else
#define STAMP2(i)
#endif
typedef unsigned u32;
typedef unsigned long long u64;
constexpr int V = 128256, V4 = V / 4, T = 512, TOT = 3072, NB = 1024, ZB = 8192;
constexpr u32 FULL = 0xffffffffu;
#define DEV __device__ __forceinline__

struct alignas(128) Common {
  // hA: mass >> 8; hB: count << 20 | mass & 255; head: list of the bin's slots. The last 32 bins
  // are dummies.
  u32 hA[NB + 32], hB[NB + 32], head[NB + 32];
  float recv[TOT];
  u32 q[TOT];
  unsigned short next[TOT];
  uint4 hdr[16];
  uint2 tot[16];
  float wt[16];
  float thr, inv;
  int status, maxkey;
  u64 bar, z2, target;
  u32 cnt, prefix, left, n, ties;
  int thrkey;
  u32 stamp[16];
};
template <int C>
struct Smem {
  Common c;
  uint4 zeros[ZB / 16];
  alignas(16) float lval[C == 1 ? 4 : TOT / C];
  int lidx[TOT / C];
};

DEV void workers() {
  asm volatile("bar.sync 1,512;" ::: "memory");
}
DEV u32 sa(const void* p) {
  return (u32)__cvta_generic_to_shared(p);
}
DEV int toKey(float x) {
  int b = __float_as_int(x);
  return b ^ ((b >> 31) & 0x7fffffff);
}
DEV float fromKey(int b) {
  return __int_as_float(b ^ ((b >> 31) & 0x7fffffff));
}
DEV float maxn(float a, float b) {
  float r;
  asm("max.NaN.f32 %0,%1,%2;" : "=f"(r) : "f"(a), "f"(b));
  return r;
}
DEV float max16(const float (&v)[16]) {
  float m[4];
#pragma unroll
  for (int i = 0; i < 4; i++)
    m[i] = maxn(maxn(v[4 * i], v[4 * i + 1]), maxn(v[4 * i + 2], v[4 * i + 3]));
  return maxn(maxn(m[0], m[1]), maxn(m[2], m[3]));
}
DEV void load16(float (&v)[16], const float4* src, int i, int n4, u64 pol, int sure = 0) {
#pragma unroll
  for (int u = 0; u < 4; u++) {
    v[4 * u] = v[4 * u + 1] = v[4 * u + 2] = v[4 * u + 3] = -INFINITY;
    if (u < sure || i + u * T < n4) {
#if LDPOL
      asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.f32 {%0,%1,%2,%3},[%4],%5;"
                   : "=f"(v[4 * u]), "=f"(v[4 * u + 1]), "=f"(v[4 * u + 2]), "=f"(v[4 * u + 3])
                   : "l"(src + i + u * T), "l"(pol));
#else
      asm volatile("ld.global.nc.L1::no_allocate.v4.f32 {%0,%1,%2,%3},[%4];"
                   : "=f"(v[4 * u]), "=f"(v[4 * u + 1]), "=f"(v[4 * u + 2]), "=f"(v[4 * u + 3])
                   : "l"(src + i + u * T));
#endif
    }
  }
}
DEV float pick(const float (&v)[16], int b) {
  float a[8];
#pragma unroll
  for (int i = 0; i < 8; i++) a[i] = (b & 1) ? v[2 * i + 1] : v[2 * i];
#pragma unroll
  for (int i = 0; i < 4; i++) a[i] = (b & 2) ? a[2 * i + 1] : a[2 * i];
#pragma unroll
  for (int i = 0; i < 2; i++) a[i] = (b & 4) ? a[2 * i + 1] : a[2 * i];
  return (b & 8) ? a[1] : a[0];
}
DEV float expneg(float d) {
  float r;
  asm("ex2.approx.ftz.f32 %0,%1;" : "=f"(r) : "f"(d * -1.4426950408889634f));
  return r;
}
DEV u64 massOf(u32 a, u32 b) {
  return ((u64)a << 8) + (b & 0xfffff);
}
DEV void scanStep(u32& a, u32& b, int d, int lane) {
  const u32 x = __shfl_up_sync(FULL, a, d), y = __shfl_up_sync(FULL, b, d);
  if (lane >= d) {
    a += x;
    b += y;
  }
}
DEV u32 mapa(u32 a, u32 r) {
  u32 o;
  asm("mapa.shared::cluster.u32 %0,%1,%2;" : "=r"(o) : "r"(a), "r"(r));
  return o;
}
DEV void sendv(u32 dst, uint4 v, u32 bar) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 "
      "[%0],{%1,%2,%3,%4},[%5];" ::"r"(dst),
      "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w), "r"(bar)
      : "memory");
}

// Exact for any data without NaN or +inf. from[0..m4) holds at least everything that top-k keeps.
__device__ __noinline__ void slowPath(Common& s, const float4* from, int m4, int k, float p,
                                      float mx, const float4* src, float4* dst, int n4) {
  const int tid = threadIdx.x;
  u32 prefix = 0, left = k, known = 0;
  workers();
#pragma unroll 1
  for (int sh = 24; sh >= 0; sh -= 8) {
    if (tid < 256) s.hB[tid] = 0;
    workers();
#pragma unroll 4
    for (int i = tid; i < m4; i += T) {
      float4 q = from[i];
      float x[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
      for (int j = 0; j < 4; j++) {
        u32 key = (u32)toKey(x[j]) ^ 0x80000000u;
        if ((key & known) == prefix) atomicAdd(&s.hB[(key >> sh) & 255], 1u);
      }
    }
    workers();
    if (tid < 256) {
      u32 above = 0;
      for (int j = tid + 1; j < 256; j++) above += s.hB[j];
      if (above < left && above + s.hB[tid] >= left) {
        s.prefix = prefix | ((u32)tid << sh);
        s.left = left - above;
      }
    }
    workers();
    prefix = s.prefix;
    left = s.left;
    known |= 255u << sh;
  }
  const float kth = fromKey((int)(prefix ^ 0x80000000u));
  float* val = (float*)s.hA;
  float* w = (float*)s.head;
  if (tid == 0) {
    s.n = 0;
    s.ties = 0;
    s.thrkey = toKey(kth);
    s.z2 = ~0ull;
  }
  workers();
  u32 ties = 0;
#pragma unroll 2
  for (int i = tid; i < m4; i += T) {
    float4 q = from[i];
    float x[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
    for (int j = 0; j < 4; j++) {
      ties += x[j] == kth;
      if (x[j] > kth) {
        u32 at = atomicAdd(&s.n, 1u);
        val[at] = x[j];
        w[at] = expf(x[j] - mx);
      }
    }
  }
  if (ties) atomicAdd(&s.ties, ties);
  workers();
  const int n = s.n;
  double Z = (double)s.ties * (double)expf(kth - mx), S0 = 0, S1 = 0;
  const float x0 = tid < n ? val[tid] : INFINITY, x1 = tid + T < n ? val[tid + T] : INFINITY;
  for (int j = 0; j < n; j++) {
    float y = val[j];
    double e = w[j];
    Z += e;
    if (y >= x0) S0 += e;
    if (y >= x1) S1 += e;
  }
  const double target = Z * (double)p;
  if (tid < n && S0 >= target) {
    atomicMax(&s.thrkey, toKey(x0));
    atomicMin(&s.z2, (u64)__double_as_longlong(S0));
  }
  if (tid + T < n && S1 >= target) {
    atomicMax(&s.thrkey, toKey(x1));
    atomicMin(&s.z2, (u64)__double_as_longlong(S1));
  }
  workers();
  const float thr = fromKey(s.thrkey),
              inv = 1.f / (float)(s.z2 == ~0ull ? Z : __longlong_as_double((long long)s.z2));
#pragma unroll 2
  for (int i = tid; i < n4; i += T) {
    float4 q = src[i];
    q.x = q.x >= thr ? expf(q.x - mx) * inv : 0.f;
    q.y = q.y >= thr ? expf(q.y - mx) * inv : 0.f;
    q.z = q.z >= thr ? expf(q.z - mx) * inv : 0.f;
    q.w = q.w >= thr ? expf(q.w - mx) * inv : 0.f;
    dst[i] = q;
  }
}

// A thread's two bins: the running sums before, between and after them, and their lists.
struct Bins {
  u32 a0, b0, a1, b1, a2, b2;
  uint2 head;
};

// Finds the largest logit at which the count (PASS 0) or the mass (PASS 1) reaches the target. Only
// one warp has work.
template <int PASS>
DEV void resolve(Common& s, const Bins& z, u64 target, u32 p24, int lane) {
  auto reached = [&](u32 a, u32 b) {
    return PASS ? massOf(a, b) >= target : b >= (u32)target << 20;
  };
  auto publish = [&](float cut, u32 a, u32 b) {
    const u64 mass = massOf(a, b);  // < 2^40
    if (PASS == 0)
      s.target = (mass * p24 + 0xffffffu) >> 24;
    else
      *(float2*)&s.thr =
          make_float2(cut, __fdividef(268435456.f, fmaf((float)a, 256.f, (float)(b & 0xfffff))));
  };
  const bool cross = !reached(z.a0, z.b0) && reached(z.a2, z.b2), first = reached(z.a1, z.b1);
  const u32 ea = first ? z.a0 : z.a1, eb = first ? z.b0 : z.b1, ia = first ? z.a1 : z.a2,
            ib = first ? z.b1 : z.b2;
  const u32 hd = first ? z.head.x : z.head.y;
  const u32 info = __reduce_max_sync(FULL, cross ? ((ib - eb) & 0xfff00000u) | hd : 0u);
  if (info == 0) return;
  const int n = info >> 20;
  u32 at = info & 0xfffff;
  if (n == 1) {
    if (cross) publish(s.recv[at], ia, ib);
  } else if (n > 32) {
    s.status = 1;
    if (PASS == 0) s.target = 1;
  } else {
    u32 nx = s.next[at];
    u32 a = __reduce_max_sync(FULL, cross ? ea : 0u), b = __reduce_max_sync(FULL, cross ? eb : 0u);
    const int mine = min(lane, n - 1);  // lanes from n on repeat the last member
    if (mine >= 1) at = nx;
#pragma unroll 1
    for (int j = 2; j < n; j++) {
      nx = s.next[at];
      at = j <= mine ? nx : at;
    }
    const float x = s.recv[at];
    const u32 q = s.q[at];
    int j0 = 0;
#pragma unroll 1
    do {
#pragma unroll
      for (int u = 0; u < 4; u++) {
        const float y = __shfl_sync(FULL, x, j0 + u);
        const u32 w = __shfl_sync(FULL, q, j0 + u);
        if (j0 + u < n && y >= x) {
          a += w >> 8;
          b += (w & 255) | (1u << 20);
        }
      }
      j0 += 4;
    } while (j0 < n);
    const bool r = reached(a, b);
    const u32 least = __reduce_min_sync(FULL, r ? b : FULL);
    if (b == least) publish(x, a, b);  // ties write the same
  }
}

template <int C, int PER_SM>
constexpr int ringOf = C == 1        ? RING1
                       : PER_SM == 1 ? RING
                                     : 0;
DEV void fetch16(float4* to, const float4* src, int i, int n4, u64 pol) {
#pragma unroll
  for (int u = 0; u < 4; u++)
    if (i + u * T < n4)
      asm volatile(
          "cp.async.cg.shared.global.L2::cache_hint [%0],[%1],16,%2;" ::"r"(sa(to + u * T)),
          "l"(src + i + u * T), "l"(pol)
          : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
}
// Takes a chunk from its slot, and requests the chunk R later into it.
template <int R>
DEV void take16(float (&v)[16], float4* slot, const float4* src, int i, int n4, u64 pol) {
  asm volatile("cp.async.wait_group %0;" ::"n"(R - 1) : "memory");
#pragma unroll
  for (int u = 0; u < 4; u++) {
    float4 q = slot[u * T];
    if (u == 3 && i + u * T >= n4) q = make_float4(-INFINITY, -INFINITY, -INFINITY, -INFINITY);
    v[4 * u] = q.x;
    v[4 * u + 1] = q.y;
    v[4 * u + 2] = q.z;
    v[4 * u + 3] = q.w;
  }
  if (n4 % (4 * T) < 3 * T && i + 2 * T >= n4) v[8] = v[9] = v[10] = v[11] = -INFINITY;
  fetch16(slot, src, i + R * 4 * T, n4, pol);
}

template <int C, int PER_SM>
__global__ void __launch_bounds__(T + 32, PER_SM)
    filter(const float* __restrict__ logits, const int* __restrict__ topk,
           const float* __restrict__ topp, float* __restrict__ out, u32* prof) {
  constexpr int SL = C == 16 ? 2008 : V4 / C, NCH = (SL + 4 * T - 1) / (4 * T), CAP = TOT / C,
                TPS = T / C;
  constexpr bool TIMER = C >= 8 && ZD > 0;
  constexpr int ZAT = C >= 8 ? NCH - 1 : NCH - 1 - (C == 1 ? ZCH1 : ZCH),
                UNROLL = NCH <= 2 ? NCH : 1;
  extern __shared__ __align__(128) unsigned char raw[];
  Smem<C>& S = *(Smem<C>*)raw;
  Common& s = S.c;
  float* lval = C == 1 ? s.recv : S.lval;
  const int tid = threadIdx.x, lane = tid & 31, warp = tid >> 5, row = blockIdx.x / C,
            rank = blockIdx.x % C;
  const int n4 = C == 16 ? min(SL, V4 - rank * SL) : SL;
  const float4* src = (const float4*)logits + (row * V4 + rank * SL);
  float4* dst = (float4*)out + (row * V4 + rank * SL);
  STAMP2(tid / T * 15);
  u64 pol;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(pol));
  if (__builtin_expect(tid >= T, 0)) {
    const u32 start = (u32)clock();
    if (C > 1) {
      if (lane == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0],%1;" ::"r"(sa(&s.bar)), "r"(C) : "memory");
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
      }
      __syncwarp();
      asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
    }
#pragma unroll
    for (int i = 0; i < ZB / 512; i++) S.zeros[lane + i * 32] = make_uint4(0, 0, 0, 0);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    if (C > 1) asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    if (TIMER) {
      while ((u32)clock() - start < (u32)ZD) __nanosleep(40);
    } else
      asm volatile("bar.sync 2,544;" ::: "memory");
    __syncwarp();
    STAMP2(11);
    if (lane == 0) {
#pragma unroll 1
      for (int o = 0; o < n4 * 16; o += ZB) {
#if STPOL
        asm volatile(
            "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0],[%1],%2,%3;" ::"l"(
                (char*)dst + o),
            "r"(sa(S.zeros)), "r"(min(ZB, n4 * 16 - o)), "l"(pol)
            : "memory");
#else
        asm volatile(
            "cp.async.bulk.global.shared::cta.bulk_group [%0],[%1],%2;" ::"l"((char*)dst + o),
            "r"(sa(S.zeros)), "r"(min(ZB, n4 * 16 - o))
            : "memory");
#endif
      }
      asm volatile("cp.async.bulk.commit_group;" ::: "memory");
      asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    }
    __syncwarp();
    STAMP2(12);
    asm volatile("bar.sync 3,544;" ::: "memory");
    return;
  }
  int k;
  float p;
  asm volatile("ld.global.nc.s32 %0,[%1];" : "=r"(k) : "l"(topk + row));
  float v[16], nx[16];
  constexpr int R = ringOf<C, PER_SM>;
  static_assert(R == 0 || SL % (4 * T) >= 2 * T, "take16 pads only the last half of a chunk");
  float4* const ring = (float4*)(raw + sizeof(Smem<C>)) + tid;
  if constexpr (R > 0) {
#pragma unroll
    for (int c = 0; c < R; c++) fetch16(ring + c * 4 * T, src, tid + c * 4 * T, n4, pol);
  } else {
    load16(v, src, tid, n4, pol, NCH > 1 ? 4 : 3);
    if (NCH > 1) load16(nx, src, tid + 4 * T, n4, pol, 3);
  }
  asm volatile("ld.global.nc.f32 %0,[%1];" : "=f"(p) : "l"(topp + row));
  if (C > 1) asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
  ((uint2*)s.hA)[tid] = make_uint2(0, 0);
  ((uint2*)s.hB)[tid] = make_uint2(0, 0);
  if (tid == 0) {
    s.cnt = 0;
    s.maxkey = (int)0x80000000u;
    s.status = 0;
  }
  __syncwarp();
  STAMP2(1);
  if (C > 1) asm volatile("barrier.cluster.wait.aligned;" ::: "memory");

  // Threshold: the mean over warps of the j-th largest thread maximum in the first chunk.
  const int j = k <= 20 ? 1 : 2 + (k + 40) / 185;
  if constexpr (R > 0) take16<R>(v, ring, src, tid, n4, pol);
  float m = max16(v);
  STAMP2(2);
  {
    // Subtracting the maximum makes it zero, and wraps the others around in the same order.
    const u32 key0 = (((u32)toKey(m) ^ 0x80000000u) & ~31u) | lane;
    u32 key = key0;
#pragma unroll
    for (int i = 0; i < 7; i++) {
      key -= __reduce_max_sync(FULL, key);
      if (i + 1 >= j) break;
    }
    s.wt[warp] = fromKey((int)(((key0 - key) & ~31u) ^ 0x80000000u)) * 0.0625f;
  }
  workers();
  STAMP2(3);
  float t;
  {
    float part[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      float4 q = ((const float4*)s.wt)[i];
      part[i] = (q.x + q.y) + (q.z + q.w);
    }
    t = fmaxf((part[0] + part[1]) + (part[2] + part[3]), -FLT_MAX);
  }
#pragma unroll UNROLL
  for (int c = 0; c < NCH; c++) {
    if (c == NCH - 1) {
      const int top = __reduce_max_sync(FULL, toKey(m));
      asm volatile(
          "{.reg .pred p; setp.eq.s32 p,%2,0; @p red.shared.max.s32 [%0],%1;}" ::"r"(sa(&s.maxkey)),
          "r"(top), "r"(lane)
          : "memory");
    }
    if (!TIMER && c == ZAT) asm volatile("bar.arrive 2,544;" ::: "memory");
    u32 part[4] = {0, 0, 0, 0};
#pragma unroll
    for (int i = 0; i < 16; i++)
      if (v[i] >= t) part[i & 3] |= 1u << i;
    u32 mask = part[0] | part[1] | part[2] | part[3];
    if (mask) {
      u32 at;
      asm volatile("atom.shared.add.u32 %0,[%1],%2;"
                   : "=r"(at)
                   : "r"(sa(&s.cnt)), "r"(__popc(mask))
                   : "memory");
      do {
        const int b = 31 - __clz(mask);
        mask ^= 1u << b;
        const float x = pick(v, b);
        const u32 to = min(at, CAP - 1u);  // an overflow goes to the slow path
        lval[to] = x;
        S.lidx[to] = ((c * 4 + (b >> 2)) * T + tid) * 4 + (b & 3);
        at++;
      } while (mask);
    }
    __syncwarp();
    if (c == NCH - 1) break;
    if constexpr (R > 0)
      take16<R>(v, ring + (c + 1) % R * 4 * T, src, tid + (c + 1) * 4 * T, n4, pol);
    else {
#pragma unroll
      for (int i = 0; i < 16; i++) v[i] = nx[i];
      if (NCH > 2) load16(nx, src, tid + (c + 2) * 4 * T, n4, pol);
    }
    m = maxn(m, max16(v));
  }
  const int seg = tid / TPS, sub = tid % TPS;
  workers();

  STAMP2(4);
  const u32 mine = s.cnt;
  int maxkey = s.maxkey;
  u32 segn = mine;
  bool over = mine > CAP;
  if (C > 1) {
    const uint4 head4 = ((const uint4*)lval)[sub];
    const u32 nv = (min(mine, (u32)CAP) + 3) / 4, bar = mapa(sa(&s.bar), seg),
              to = mapa(sa(s.recv + rank * CAP), seg);
    if (sub < nv) sendv(to + sub * 16, head4, bar);
    if (sub == 0) {
      sendv(mapa(sa(&s.hdr[rank]), seg), make_uint4(mine, (u32)toKey(t), (u32)maxkey, 0), bar);
      asm volatile(
          "mbarrier.arrive.expect_tx.relaxed.cluster.shared::cluster.b64 _,[%0],%1;" ::"r"(bar),
          "r"(nv * 16 + 16)
          : "memory");
    }
    static_assert(CAP <= 8 * TPS, "two sends cover a segment");
    if (sub + TPS < nv) sendv(to + (sub + TPS) * 16, ((const uint4*)lval)[sub + TPS], bar);
    __syncwarp();
    u32 done;
    do {
      asm volatile(
          "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p,[%1],0; selp.u32 %0,1,0,p;}"
          : "=r"(done)
          : "r"(sa(&s.bar))
          : "memory");
    } while (!done);
  }
  STAMP2(5);
  float4 x4 = ((const float4*)s.recv)[seg * (CAP / 4) + sub];
  if (C > 1) {
    const uint4 h = s.hdr[lane % C];
    segn = s.hdr[seg].x;
    maxkey = __reduce_max_sync(FULL, (int)h.z);
    t = fromKey(__reduce_max_sync(FULL, (int)h.y));
    over = __any_sync(FULL, h.x > CAP);
  }
  const float mx = fromKey(maxkey);
  // 0: fast; 1: a crowded bin; 2: a bad threshold; 3: NaN, +inf, or all -inf, and the whole row is
  // NaN
  int status = !(fabsf(mx) <= FLT_MAX) ? 3 : over ? 2 : 0;
  const float scale = __fdividef(1.f, fmaxf(fminf(mx - t, 24.f), 1e-30f));
  const float myx = lval[min(tid, CAP - 1)];
  const int myat = S.lidx[min(tid, CAP - 1)];
  if (__builtin_expect(status == 0, 1)) {
#pragma unroll 1
    for (u32 i = sub * 4; i < segn;) {
      const float x[4] = {x4.x, x4.y, x4.z, x4.w};
      const u32 slot = seg * CAP + i;
      u32 bin[4], q[4], old[4];
#pragma unroll
      for (int u = 0; u < 4; u++) {
        // Monotonic, and finer towards the threshold, where the logits are denser.
        const float d = mx - x[u], r = __saturatef(d * scale), r2 = r * r;
        const u32 b = __float_as_uint(fmaf(r, fmaf(r2 * r2, 767.f, 256.f), 8388608.f)) & (NB - 1);
        bin[u] = i + u < segn && x[u] >= t ? b : NB + lane;
        q[u] = __float2uint_rn(expneg(d) * 268435456.f);
      }
#pragma unroll
      for (int u = 0; u < 4; u++) old[u] = atomicExch(&s.head[bin[u]], slot + u);
#pragma unroll
      for (int u = 0; u < 4; u++) {
        atomicAdd(&s.hA[bin[u]], q[u] >> 8);
        atomicAdd(&s.hB[bin[u]], (q[u] & 255) | (1u << 20));
      }
      *(uint4*)&s.q[slot] = make_uint4(q[0], q[1], q[2], q[3]);
      *(uint2*)&s.next[slot] =
          make_uint2(__byte_perm(old[0], old[1], 0x5410), __byte_perm(old[2], old[3], 0x5410));
      i += TPS * 4;
      if (i >= segn) break;
      x4 = *(const float4*)&s.recv[seg * CAP + i];
    }
    __syncwarp();
    workers();
    STAMP2(6);
    const uint2 ha = ((const uint2*)s.hA)[tid], hb = ((const uint2*)s.hB)[tid];
    Bins z;
    z.head = ((const uint2*)s.head)[tid];
    u32 a = ha.x + ha.y, b = hb.x + hb.y;
    const u32 wa = __reduce_add_sync(FULL, a), wb = __reduce_add_sync(FULL, b);
    scanStep(a, b, 1, lane);
    s.tot[warp] = make_uint2(wa, wb);
    scanStep(a, b, 2, lane);
    workers();
    const uint2 w = s.tot[lane & 15];
    scanStep(a, b, 4, lane);
    const u32 pa = __reduce_add_sync(FULL, lane < warp ? w.x : 0u),
              pb = __reduce_add_sync(FULL, lane < warp ? w.y : 0u);
    scanStep(a, b, 8, lane);
    const u32 total = __reduce_add_sync(FULL, lane < 16 ? w.y : 0u) >> 20;
    scanStep(a, b, 16, lane);
    z.a2 = a + pa;
    z.b2 = b + pb;
    z.a1 = z.a2 - ha.y;
    z.b1 = z.b2 - hb.y;
    z.a0 = z.a1 - ha.x;
    z.b0 = z.b1 - hb.x;
    const u32 p24 = __float2uint_rn(fminf(p, 1.f) * 16777216.f);  // exact for p in [0.5, 1]
    STAMP2(7);
    if (__builtin_expect(total < (u32)k && t != -FLT_MAX, 0))
      status = 2;
    else {
      resolve<0>(s, z, min((u32)k, total), p24, lane);
      __syncwarp();
      workers();
      STAMP2(8);
      resolve<1>(s, z, s.target, p24, lane);
      __syncwarp();
    }
  }
  const float mye = expneg(mx - myx);
  asm volatile("bar.sync 3,544;" ::: "memory");
  STAMP2(9);
  const uint4 res = *(const uint4*)&s.thr;
  status |= res.z;
  if (__builtin_expect(status == 0, 1)) {
    const float thr = __uint_as_float(res.x), inv = __uint_as_float(res.y);
    if (tid < mine && myx >= thr) ((float*)dst)[myat] = mye * inv;
    if (CAP > T) {
#pragma unroll 1
      for (u32 i = tid + T; i < mine; i += T) {
        const float x = lval[i];
        const int at = S.lidx[i];
        if (x >= thr) ((float*)dst)[at] = expneg(mx - x) * inv;
      }
    }
  } else if (status == 3) {
    const float nan = __int_as_float(0x7fc00000);
#pragma unroll 1
    for (int i = tid; i < n4; i += T) dst[i] = make_float4(nan, nan, nan, nan);
  } else {
    if (status == 1) {
#pragma unroll 1
      for (u32 i = sub; i < CAP; i += TPS)
        if (i >= segn) s.recv[seg * CAP + i] = -INFINITY;
    }
    __syncwarp();
    slowPath(s, status == 1 ? (const float4*)s.recv : (const float4*)logits + (size_t)row * V4,
             status == 1 ? TOT / 4 : V4, k, p, mx, src, dst, n4);
  }
#if PROF > 1
  STAMP2(10);
  if (tid == 0 && prof) {
    u32 *o = prof + blockIdx.x * 16, sm;
    asm volatile("mov.u32 %0,%%smid;" : "=r"(sm));
    for (int i = 0; i < 13; i++) o[i] = s.stamp[i] - s.stamp[0];
    o[13] = sm;
    o[14] = k;
    o[15] = status;
  }
#endif
}
#if PROF
__global__ void show(const u32* prof, int n, int C, int step) {
  for (int r = 0; r < n / C; r += step) {
    const u32* o = prof + r * C * 16;
    int share = 0, lo[13], hi[13];
    for (int j = 0; j < n; j++) share += prof[j * 16 + 13] == o[13];
    for (int i = 1; i < 13; i++) {
      lo[i] = hi[i] = o[i];
      for (int c = 1; c < C; c++) {
        lo[i] = min(lo[i], (int)o[c * 16 + i]);
        hi[i] = max(hi[i], (int)o[c * 16 + i]);
      }
    }
    printf(
        "    row %d x%d k %d st %d: %d-%d %d-%d %d-%d %d-%d %d-%d | %d %d %d %d %d | zero %d "
        "%d-%d\n",
        r, share, o[14], o[15], lo[1], hi[1], lo[2], hi[2], lo[3], hi[3], lo[4], hi[4], lo[5],
        hi[5], hi[6], hi[7], hi[8], hi[9], hi[10], hi[11], lo[12], hi[12]);
  }
}
#endif

// ---- Few rows: latency is everything. The slice goes to shared memory, a sample first, and is
// filtered as it arrives. ----
constexpr int FC = 8, FSL = V4 / FC, FCAP = TOT / FC, FSTR = FCAP + 4, FB = 512;
struct alignas(128) Few {
  union {
    float4 data[8 * T];
    uint2 table[FB + 32][17];  // each bin's (logit, mass); the last 32 bins are dummies
    Common slow;
  };
  uint4 zeros[ZB / 16];
  u32 hA[FB + 32], hB[FB + 32];
  float recv[FC * FSTR];
  u32 list[FSTR + 32];  // count, key of the maximum, key of the threshold, unused; then the logits
  u32 where[FCAP + 32];
  uint2 tot[16];
  float wt[16], ct[FC];
  u64 bar, tbar, full[4], target;
  float2 res;
  u32 stamp[16];
};
DEV void waitBar(u64* bar) {
  u32 done;
  do {
    asm volatile(
        "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p,[%1],0; selp.u32 %0,1,0,p;}"
        : "=r"(done)
        : "r"(sa(bar))
        : "memory");
  } while (!done);
}
template <int CH>
DEV void waitChunk(Few& s) {
#if TMA
  waitBar(&s.full[CH]);
#else
  asm volatile("cp.async.wait_group %0;" ::"n"(3 - CH) : "memory");
#endif
}
// Bit i: element i is below the threshold. NaN is not.
DEV u32 below(float4 a, float4 b, float nt) {
  const float v[8] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
  u32 m = 0;
#pragma unroll
  for (int i = 7; i >= 0; i--) m = __funnelshift_l(__float_as_uint(__fadd_rn(v[i], nt)), m, 1);
  return m;
}
DEV void push(Few& s, u32 mask, u32 base, u32 header) {
  if (mask) {
    u32 at;
    asm volatile("atom.shared.add.u32 %0,[%1],%2;"
                 : "=r"(at)
                 : "r"(header), "r"(__popc(mask))
                 : "memory");
    int b = 31 - __clz(mask);
    u32 off = ((b * 0x804) & 0xe00c) + base;
    float x = *(const float*)((const char*)s.data + off), best = -INFINITY;
    at = min(at, (u32)FCAP);  // an overflow goes to the slow path
#pragma unroll 1
    for (;;) {
      mask ^= 1u << b;
      s.where[at] = off;
      s.list[4 + at] = __float_as_uint(x);
      best = maxn(best, x);
      if (!mask) break;
      at++;
      b = 31 - __clz(mask);
      off = ((b * 0x804) & 0xe00c) + base;
      x = *(const float*)((const char*)s.data + off);
    }
    asm volatile("red.shared.max.s32 [%0+4],%1;" ::"r"(header), "r"(toKey(best)) : "memory");
  }
  __syncwarp();
}
template <int U>
DEV void enter(Few& s, const float (&x)[U], u32 i, u32 segn, float mx, float t, float scale,
               int lane) {
  u32 off[U], q[U], old[U];
#pragma unroll
  for (int u = 0; u < U; u++) {
    // Monotonic, and finer towards the threshold, where the logits are denser.
    const float d = mx - x[u], r = __saturatef(d * scale), r2 = r * r;
    const u32 b = __float_as_uint(fmaf(r, fmaf(r2 * r2, 1535.f, 512.f), 8388608.f)) & (FB * 4 - 4);
    off[u] = i + u * 64 < segn && (COMMON || x[u] >= t) ? b : (FB + lane) * 4;
    q[u] = __float2uint_rn(expneg(d) * 268435456.f);
  }
#pragma unroll
  for (int u = 0; u < U; u++)
    old[u] = atomicAdd((u32*)((char*)s.hB + off[u]), (q[u] & 255) | (1u << 20));
#pragma unroll
  for (int u = 0; u < U; u++) atomicAdd((u32*)((char*)s.hA + off[u]), q[u] >> 8);
#pragma unroll
  for (int u = 0; u < U; u++)
    *(uint2*)((char*)s.table + off[u] * 34 + ((old[u] >> 17) & 0x78)) =
        make_uint2(__float_as_uint(x[u]), q[u]);
}
// The count and mass of the bin's members that are at least this lane's member.
DEV float rankIn(const uint2* bin, u32 n, int lane, u32& count, u32& mass) {
  const float x = __uint_as_float(bin[lane & 15].x);
  uint2 y[8];
#pragma unroll
  for (int j = 0; j < 8; j++) y[j] = bin[j];
  count = mass = 0;
#pragma unroll
  for (int j = 0; j < 8; j++)
    if ((j == 0 || j < n) && __uint_as_float(y[j].x) >= x) {
      count++;
      mass += y[j].y;
    }
#pragma unroll 1
  for (u32 j = 8; j < min(n, 15u); j++) {
    const uint2 z = bin[j];
    if (__uint_as_float(z.x) >= x) {
      count++;
      mass += z.y;
    }
  }
  return x;
}
__device__ __noinline__ void fewSlow(Few& s, bool finite, bool all, int k, float p, float mx,
                                     const float4* row, const float4* src, float4* dst) {
  const int tid = threadIdx.x;
  u32 total = 0;
  for (int i = 0; i < 16; i++) total += s.tot[i].y;
  const bool local = finite && (all || (total >> 20) >= (u32)k);
  if (local) {
    for (int i = tid; i < TOT; i += T) {
      const float* seg = s.recv + i / FCAP * FSTR;
      s.slow.recv[i] = (u32)(i % FCAP) < __float_as_uint(seg[0]) ? seg[4 + i % FCAP] : -INFINITY;
    }
  } else {
    float m = -INFINITY;
#pragma unroll 4
    for (int i = tid; i < V4; i += T) {
      const float4 q = row[i];
      m = maxn(maxn(m, q.x), maxn(maxn(q.y, q.z), q.w));
    }
    s.wt[tid >> 5] = fromKey(__reduce_max_sync(FULL, toKey(m)));
    workers();
    mx = -INFINITY;
    for (int i = 0; i < 16; i++) mx = maxn(mx, s.wt[i]);
    if (!(fabsf(mx) <= FLT_MAX)) {
      const float nan = __int_as_float(0x7fc00000);
      for (int i = tid; i < FSL; i += T) dst[i] = make_float4(nan, nan, nan, nan);
      return;
    }
  }
  __syncwarp();
  slowPath(s.slow, local ? (const float4*)s.slow.recv : row, local ? TOT / 4 : V4, k, p, mx, src,
           dst, FSL);
}

// zero is 0: it keeps the compiler from aggregating atomics across the warp.
__global__ void __cluster_dims__(FC, 1, 1) __launch_bounds__(T + 32, 1)
    few(const float* __restrict__ logits, const int* __restrict__ topk,
        const float* __restrict__ topp, float* __restrict__ out, u32 zero, u32* prof) {
  extern __shared__ __align__(128) unsigned char raw[];
  Few& s = *(Few*)raw;
  const int tid = threadIdx.x, lane = tid & 31, warp = tid >> 5, row = blockIdx.x / FC,
            rank = blockIdx.x % FC;
  const float4* src = (const float4*)logits + blockIdx.x * FSL;
  float4* dst = (float4*)out + blockIdx.x * FSL;
  STAMP(tid / T * 15);
  u64 pol;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(pol));
  if (__builtin_expect(tid >= T, 0)) {
    const u32 start = (u32)clock();
    if (lane == 0) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0],%1;" ::"r"(sa(&s.bar)), "r"(FC) : "memory");
      if (COMMON) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0],1;" ::"r"(sa(&s.tbar)) : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _,[%0],%1;" ::"r"(sa(&s.tbar)),
                     "r"(FC * 4)
                     : "memory");
      }
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncwarp();
    asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < ZB / 512; i++) s.zeros[lane + i * 32] = make_uint4(0, 0, 0, 0);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    while ((u32)clock() - start < (u32)FZD) __nanosleep(40);
    __syncwarp();
    STAMP(11);
    if (lane == 0) {
#pragma unroll 1
      for (int o = 0; o < (ZE < 8 ? ZE * ZB : FSL * 16); o += ZB)
        asm volatile(
            "cp.async.bulk.global.shared::cta.bulk_group [%0],[%1],%2;" ::"l"((char*)dst + o),
            "r"(sa(s.zeros)), "r"(min(ZB, FSL * 16 - o))
            : "memory");
#if ZE < 8
    }
    __syncwarp();
    asm volatile("bar.sync 2,544;" ::: "memory");
    if (lane == 0) {
#endif
#pragma unroll 1
      for (int o = ZE * ZB; o < FSL * 16; o += ZB)
        asm volatile(
            "cp.async.bulk.global.shared::cta.bulk_group [%0],[%1],%2;" ::"l"((char*)dst + o),
            "r"(sa(s.zeros)), "r"(min(ZB, FSL * 16 - o))
            : "memory");
      asm volatile("cp.async.bulk.commit_group;" ::: "memory");
      asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    }
    __syncwarp();
    STAMP(12);
    asm volatile("bar.sync 3,544;" ::: "memory");
    return;
  }
  int k;
  float p;
  asm volatile("ld.global.nc.s32 %0,[%1];" : "=r"(k) : "l"(topk + row));
#if TMA
  if (tid == 0) {
#pragma unroll
    for (int c = 0; c < 4; c++)
      asm volatile("mbarrier.init.shared::cta.b64 [%0],1;" ::"r"(sa(&s.full[c])) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#pragma unroll
    for (int c = 0; c < 4; c++) {
      const u32 bytes = (c < 3 ? 2 * T : FSL - 6 * T) * 16;
      asm volatile(
          "mbarrier.arrive.expect_tx.relaxed.cta.shared::cta.b64 _,[%0],%1;" ::"r"(sa(&s.full[c])),
          "r"(bytes)
          : "memory");
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
          "[%0],[%1],%2,[%3],%4;" ::"r"(sa(s.data + c * 2 * T)),
          "l"(src + c * 2 * T), "r"(bytes), "r"(sa(&s.full[c])), "l"(pol)
          : "memory");
    }
  }
  __syncwarp();
  workers();
#else
#pragma unroll
  for (int u = 0; u < 8; u++) {
    if (u < 7 || tid + 7 * T < FSL)
      asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0],[%1],16,%2;" ::"r"(
                       sa(s.data + tid + u * T)),
                   "l"(src + tid + u * T), "l"(pol)
                   : "memory");
    if (u & 1) asm volatile("cp.async.commit_group;" ::: "memory");
    if (u == 1 || u == 5) workers();  // keeps the requests in order
  }
  __syncwarp();
#endif
  asm volatile("ld.global.nc.f32 %0,[%1];" : "=f"(p) : "l"(topp + row));
  asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
  s.hA[tid] = 0;
  s.hB[tid] = 0;
  if (tid + 7 * T >= FSL)
    s.data[tid + 7 * T] = make_float4(-INFINITY, -INFINITY, -INFINITY, -INFINITY);
  if (tid == 0) {
    s.list[0] = 0;
    s.list[1] = 0x80000000u;
    s.target = ~0ull;
    s.res = make_float2(0.f, 0.f);
  }
  __syncwarp();
  STAMP(1);
  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
  const int seg = tid / 64, sub = tid % 64;
  const u32 header = sa(s.list) + (tid & zero);
  const u32 rbar = mapa(sa(&s.bar), seg), rto = mapa(sa(s.recv + rank * FSTR), seg) + sub * 16;

  // Threshold: the mean over warps of the j-th largest thread maximum in the first chunk,
  // interpolated in j.
  waitChunk<0>(s);
  const float4 a0 = s.data[tid], a1 = s.data[tid + T];
  STAMP(2);
  {
    const float m = fmaxf(fmaxf(fmaxf(a0.x, a0.y), fmaxf(a0.z, a0.w)),
                          fmaxf(fmaxf(a1.x, a1.y), fmaxf(a1.z, a1.w)));
    // Subtracting the maximum makes it zero, and wraps the others around in the same order.
    const u32 key0 = (((u32)toKey(m) ^ 0x80000000u) & ~31u) | lane;
    const float j = COMMON ? fmaxf(1.f, fmaf((float)k, 1.f / 430, 0.8f))
                           : fminf(4.f, fmaf((float)k, 1.f / 340, 1.f));
    u32 key = key0;
    float sum = 0;
#pragma unroll
    for (int i = 1; i <= 4; i++) {
      key -= __reduce_max_sync(FULL, key);
      sum = fmaf(fromKey((int)(((key0 - key) & ~31u) ^ 0x80000000u)),
                 __saturatef(1.f - fabsf(j - i)), sum);
    }
    s.wt[warp] = sum * 0.0625f;
  }
  workers();
  float t = 0;
  if (!COMMON || warp == 0) {
    float part[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      float4 q = ((const float4*)s.wt)[i];
      part[i] = (q.x + q.y) + (q.z + q.w);
    }
    t = (part[0] + part[1]) + (part[2] + part[3]);
    if (COMMON && lane < FC)
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0],%1,[%2];" ::"r"(
              mapa(sa(&s.ct[rank]), lane)),
          "r"(__float_as_uint(t * 0.125f)), "r"(mapa(sa(&s.tbar), lane))
          : "memory");
    __syncwarp();
  }
  if (COMMON) {
    waitBar(&s.tbar);
    const float4 a = ((const float4*)s.ct)[0], b = ((const float4*)s.ct)[1];
    t = ((a.x + a.y) + (a.z + a.w)) + ((b.x + b.y) + (b.z + b.w));
  }
  t = fmaxf(t, -FLT_MAX);
  if (!COMMON && tid == 0) s.list[2] = toKey(t);
  STAMP(3);
  const float nt = t == 0.f ? 0.f : -t;
  u32 mask = below(a0, a1, nt);
  waitChunk<1>(s);
  mask += below(s.data[tid + 2 * T], s.data[tid + 3 * T], nt) << 8;
  waitChunk<2>(s);
  mask += below(s.data[tid + 4 * T], s.data[tid + 5 * T], nt) << 16;
  if (SPLIT) push(s, mask ^ 0xffffffu, tid * 16, header);
  waitChunk<3>(s);
  STAMP(4);
  const u32 last = below(s.data[tid + 6 * T], s.data[tid + 7 * T], nt);
  if (SPLIT)
    push(s, last ^ 0xffu, tid * 16 + 6 * T * 16, header);
  else
    push(s, ~(mask + (last << 24)), tid * 16, header);
  workers();
  STAMP(5);

  const u32 mine = s.list[0];
  {
    uint4 v = ((const uint4*)s.list)[sub];
    const u32 nv = (min(mine, (u32)FCAP) + 7) / 4;
    if (sub == 0 && mine > FCAP) v.y = 0x7fffffffu;  // an overflow looks like a NaN
    if (sub < nv) sendv(rto, v, rbar);
    if (sub == 63)
      asm volatile(
          "mbarrier.arrive.expect_tx.relaxed.cluster.shared::cluster.b64 _,[%0],%1;" ::"r"(rbar),
          "r"(nv * 16)
          : "memory");
    if (sub + 64 < nv) sendv(rto + 1024, ((const uint4*)s.list)[sub + 64], rbar);
    __syncwarp();
  }
  if (ZE < 8) asm volatile("bar.arrive 2,544;" ::: "memory");
  const float myx = __uint_as_float(s.list[4 + min(tid, FCAP - 1)]);
  float* const myat = (float*)((char*)dst + s.where[min(tid, FCAP - 1)]);
  const u32 p24 = __float2uint_rn(fminf(p, 1.f) * 16777216.f);  // exact for p in [0.5, 1]
  waitBar(&s.bar);
  STAMP(6);
  const int* h = (const int*)s.recv + (lane % FC) * FSTR;
  const int h1 = h[1], h2 = COMMON ? 0 : h[2];
  const float* from = s.recv + seg * FSTR + 4;
  const u32 segn = min(__float_as_uint(from[-4]), (u32)FCAP);
  constexpr int U = COMMON ? 3 : 4;
  float x[U];
#pragma unroll
  for (int u = 0; u < U; u++) x[u] = from[sub + u * 64];
  const float mx = fromKey(__reduce_max_sync(FULL, h1));
  if (!COMMON) t = fromKey(__reduce_max_sync(FULL, h2));
  float scale;
  asm("rcp.approx.ftz.f32 %0,%1;" : "=f"(scale) : "f"(fmaxf(fminf(mx - t, 24.f), 1e-30f)));
  enter<U>(s, x, sub, segn, mx, t, scale, lane);
#pragma unroll 1
  for (u32 i = sub + U * 64; i < segn; i += 64) {
    const float y[1] = {from[i]};
    enter<1>(s, y, i, segn, mx, t, scale, lane);
  }
  __syncwarp();
  workers();
  STAMP(7);

  const u32 ha = s.hA[tid], hb = s.hB[tid];
  u32 a = ha, b = hb;
  const u32 wa = __reduce_add_sync(FULL, a), wb = __reduce_add_sync(FULL, b);
  scanStep(a, b, 1, lane);
  s.tot[warp] = make_uint2(wa, wb);
  scanStep(a, b, 2, lane);
  workers();
  const uint2 w = s.tot[lane & 15];
  scanStep(a, b, 4, lane);
  const u32 pa = __reduce_add_sync(FULL, lane < warp ? w.x : 0u),
            pb = __reduce_add_sync(FULL, lane < warp ? w.y : 0u);
  scanStep(a, b, 8, lane);
  scanStep(a, b, 16, lane);
  a += pa;
  b += pb;
  STAMP(8);
  // Whatever cannot be resolved here leaves s.res at zero.
  const bool finite = fabsf(mx) <= FLT_MAX;
  const u32 kk = finite ? (u32)k << 20 : FULL;
  const u64 before = massOf(a - ha, b - hb), after = massOf(a, b);
  if (const u32 vote = __ballot_sync(FULL, b - hb < kk && b >= kk)) {
    const int at = 31 - __clz(vote);
    const u32 n = __shfl_sync(FULL, hb >> 20, at), need = k - __shfl_sync(FULL, (b - hb) >> 20, at);
    u32 count, mass;
    rankIn(s.table[warp * 32 + at], n, lane, count, mass);
    const u32 least = __reduce_min_sync(FULL, lane < n && count >= need ? mass : FULL);
    if (lane == at && n <= 15) s.target = ((before + least) * p24 + 0xffffffu) >> 24;
    __syncwarp();
  }
  workers();
  STAMP(9);
  const u64 target = s.target;
  const float mye = expneg(mx - myx);
  if (const u32 vote = __ballot_sync(FULL, before < target && after >= target)) {
    const int at = 31 - __clz(vote);
    const u32 n = __shfl_sync(FULL, hb >> 20, at),
              need = __shfl_sync(FULL, (u32)(target - before), at);
    const float base =
        __shfl_sync(FULL, fmaf((float)(a - ha), 256.f, (float)((b - hb) & 0xfffff)), at);
    u32 count, mass;
    const float cut = rankIn(s.table[warp * 32 + at], n, lane, count, mass);
    const bool reached = lane < n && mass >= need;
    const u32 least = __reduce_min_sync(FULL, reached ? mass : FULL);
    if (reached && mass == least && n <= 15)
      s.res = make_float2(cut, base + (float)mass);  // ties write the same
    __syncwarp();
  }
  asm volatile("bar.sync 3,544;" ::: "memory");
  const float2 res = s.res;
  if (tid < mine && myx >= res.x && res.y != 0.f) *myat = __fdividef(mye * 268435456.f, res.y);
  if (__builtin_expect(res.y == 0.f, 0)) {
    __syncwarp();
    fewSlow(s, finite, t == -FLT_MAX, k, p, mx, (const float4*)logits + row * V4, src, dst);
  }
#if PROF
  STAMP(10);
  if (tid == 0 && prof) {
    u32 *o = prof + blockIdx.x * 16, sm;
    asm volatile("mov.u32 %0,%%smid;" : "=r"(sm));
    for (int i = 0; i < 13; i++) o[i] = s.stamp[i] - s.stamp[0];
    o[13] = sm;
    o[14] = k;
    o[15] = res.y == 0.f ? -1 : mine;
  }
#endif
}

static void launchFew(const float* l, const int* k, const float* p, float* o, int rows, void* work,
                      cudaStream_t stream) {
  cudaFuncSetAttribute(few, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)sizeof(Few));
#if PROF
  static int calls = 0;
  const bool now = ++calls == 10;
  few<<<rows * FC, T + 32, sizeof(Few), stream>>>(l, k, p, o, 0, now ? (u32*)work : (u32*)nullptr);
  if (now) show<<<1, 1, 0, stream>>>((const u32*)work, rows * FC, FC, 1);
#else
  few<<<rows * FC, T + 32, sizeof(Few), stream>>>(l, k, p, o, 0, nullptr);
#endif
}

template <int C, int PER_SM = 2>
static void launch(const float* l, const int* k, const float* p, float* o, int rows, void* work,
                   cudaStream_t stream) {
  constexpr int bytes = sizeof(Smem<C>) + ringOf<C, PER_SM> * 64 * T;
  cudaFuncSetAttribute(filter<C, PER_SM>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  if (C > 8)
    cudaFuncSetAttribute(filter<C, PER_SM>, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  cudaLaunchConfig_t cfg = {};
  cfg.gridDim = dim3(rows * C);
  cfg.blockDim = dim3(T + 32);
  cfg.dynamicSmemBytes = bytes;
  cfg.stream = stream;
  cudaLaunchAttribute at[1];
  at[0].id = cudaLaunchAttributeClusterDimension;
  at[0].val.clusterDim.x = C;
  at[0].val.clusterDim.y = 1;
  at[0].val.clusterDim.z = 1;
  cfg.attrs = at;
  cfg.numAttrs = C > 1;
#if PROF
  static int calls = 0;
  const bool now = ++calls == 10;
  cudaLaunchKernelEx(&cfg, filter<C, PER_SM>, l, k, p, o, now ? (u32*)work : (u32*)nullptr);
  if (now && PROF > 1)
    show<<<1, 1, 0, stream>>>((const u32*)work, rows * C, C, C == 1 ? 51 : C == 2 ? 13 : 1);
#else
  cudaLaunchKernelEx(&cfg, filter<C, PER_SM>, l, k, p, o, (u32*)nullptr);
#endif
}
static void dispatch(const float* l, const int* k, const float* p, float* o, int rows, void* work,
                     cudaStream_t stream) {
  if (rows <= 14)
    launchFew(l, k, p, o, rows, work, stream);
  else if (rows <= 28)
    launch<8>(l, k, p, o, rows, work, stream);
  else if (rows <= 66)
    launch<2, 1>(l, k, p, o, rows, work, stream);
  else if (rows <= 132)
    launch<2>(l, k, p, o, rows, work, stream);
  else
    launch<1>(l, k, p, o, rows, work, stream);
}
#ifdef TEST
// Test builds only: awkward inputs against a double-precision host reference.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>
static void selfTest(void* work, cudaStream_t stream) {
  std::mt19937 g(1);
  std::normal_distribution<float> nd;
  std::vector<float> pool(2 * V);
  for (auto& x : pool) x = nd(g);
  int id = 0, wrong = 0;
  double worst = 0;
  for (int R : {12, 12, 12, 14, 14, 14, 14, 14, 14, 28, 54, 72}) {
    std::vector<float> l((size_t)R * V), o(l.size()), p(R);
    std::vector<int> k(R), kind(R);
    for (int r = 0; r < R; r++) {
      const int ks[4] = {1, 1024, 1 + (int)(g() % 1024), 1 + (int)(g() % 1024)};
      k[r] = ks[g() % 4];
      p[r] = 0.5f + 0.49f * (g() % 1001) / 1000;
      kind[r] = id++ % 18;
      const float* z = &pool[g() % V];
      float* x = &l[(size_t)r * V];
      for (int i = 0; i < V; i++) switch (kind[r]) {
          case 0:
            x[i] = roundf(z[i] * 64) / 16;
            break;
          case 1:
            x[i] = roundf(z[i] * 512) / 256;
            break;
          case 2:
            x[i] = 3.f;
            break;
          case 3:
            x[i] = i % 1000 == 7 ? z[i] : -INFINITY;
            break;
          case 4:
            x[i] = g() % 2 ? z[i] * 3 : -INFINITY;
            break;
          case 5:
            x[i] = i * 1e-3f;
            break;
          case 6:
            x[i] = -i * 1e-4f;
            break;
          case 7:
            x[i] = z[i] * 1e30f;
            break;
          case 8:
            x[i] = z[i] * 1e-3f - 50;
            break;
          case 9:
            x[i] = i == V - 1 ? -NAN : z[i];
            break;
          case 10:
            x[i] = i == 777 ? INFINITY : z[i];
            break;
          case 11:
            x[i] = -INFINITY;
            break;
          case 12:
            x[i] = z[i] > 3 ? (i & 1 ? 0.f : -0.f) : z[i] - 4;
            break;
          case 13:
            x[i] = i % 40000 == 5 ? 40 + z[i] : z[i];
            break;
          case 14:
            x[i] = i == V - 2 ? -FLT_MAX : -INFINITY;
            break;
          case 15:
            x[i] = i >= 5000 && i < 5600 ? z[i] : -1e9f;
            break;
          case 16:
            x[i] = (g() % 1000000) * 1e-5f;
            break;
          default:
            x[i] = z[i] * 1e-40f;
        }
    }
    float *dl, *dp, *dout;
    int* dk;
    cudaMalloc(&dl, l.size() * 4);
    cudaMalloc(&dout, l.size() * 4);
    cudaMalloc(&dp, R * 4);
    cudaMalloc(&dk, R * 4);
    cudaMemcpy(dl, l.data(), l.size() * 4, cudaMemcpyHostToDevice);
    cudaMemset(dout, 0x7f, l.size() * 4);
    cudaMemcpy(dp, p.data(), R * 4, cudaMemcpyHostToDevice);
    cudaMemcpy(dk, k.data(), R * 4, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    dispatch(dl, dk, dp, dout, R, work, stream);
    if (cudaError_t e = cudaDeviceSynchronize()) {
      printf("    test: %s\n", cudaGetErrorString(e));
      break;
    }
    cudaMemcpy(o.data(), dout, l.size() * 4, cudaMemcpyDeviceToHost);
    cudaFree(dl);
    cudaFree(dout);
    cudaFree(dp);
    cudaFree(dk);
    for (int r = 0; r < R; r++) {
      const float *x = &l[(size_t)r * V], *y = &o[(size_t)r * V];
      double err = 0;
      if (kind[r] >= 9 && kind[r] <= 11) {
        for (int i = 0; i < V; i++) err += y[i] == y[i];
      } else {
        std::vector<float> a(x, x + V);
        std::nth_element(a.begin(), a.begin() + k[r] - 1, a.end(), std::greater<float>());
        const float kth = a[k[r] - 1];
        a.clear();
        for (int i = 0; i < V; i++)
          if (x[i] >= kth && x[i] > -INFINITY) a.push_back(x[i]);
        std::sort(a.begin(), a.end(), std::greater<float>());
        const double mx = a[0];
        double Z = 0, c = 0, Z2 = 0, nn = 0;
        float thr = a.back();
        for (float e : a) Z += exp(e - mx);
        for (float e : a)
          if ((c += exp(e - mx)) >= p[r] * Z) {
            thr = e;
            break;
          }
        for (float e : a)
          if (e >= thr) Z2 += exp(e - mx);
        for (int i = 0; i < V; i++) {
          const double w = x[i] >= thr ? exp(x[i] - mx) / Z2 : 0;
          err += (w - y[i]) * (w - y[i]);
          nn += w * w;
        }
        err = sqrt(err / nn);
      }
      if (!(err < 1e-5)) {
        if (wrong++ < 12)
          printf("    test: ROWS %d kind %d k %d p %g error %g\n", R, kind[r], k[r], p[r], err);
      } else
        worst = std::max(worst, err);
    }
  }
  printf("    test: %d of %d rows wrong, worst of the rest %g\n", wrong, id, worst);
  fflush(stdout);
}
#endif
extern "C" size_t workspace_bytes(int) {
  return PROF ? 65536 : 0;
}
extern "C" void run(const float* logits, const int* top_k, const float* top_p, float* probabilities,
                    int ROWS, void* work, cudaStream_t stream) {
#ifdef TEST
  if (ROWS == 37) selfTest(work, stream);
#endif
  dispatch(logits, top_k, top_p, probabilities, ROWS, work, stream);
}
