// Model-written. Each knob's first value is the tuned one.
// knob ORDER: 1, 0, 2
// knob JOBS: 3, 4, 5
// knob STREAM: 1, 0

constexpr int NBLK = 132;
constexpr int RAW = 6;
constexpr int RAW_BYTES = 12 * WIDTH * 4;  // four rows of three channels
constexpr int SLOTS = 3 * JOBS;
constexpr int SLOT_BYTES = 7 * 1024;
constexpr int TAPS = 363;
constexpr int W_PART = 32 * TAPS * 4;
constexpr int OFF_RING = RAW * RAW_BYTES;
constexpr int OFF_W = OFF_RING + 3 * SLOT_BYTES;  // weights overlay the later slots and the staging
constexpr int OFF_STAGE = OFF_RING + SLOTS * SLOT_BYTES;
constexpr int STAGE_BYTES = 16 * 28 * 4;
constexpr int OFF_MISC = OFF_W + 3 * W_PART;
constexpr int OFF_META = OFF_MISC + 256;
constexpr int OFF_MAX = OFF_META + 64;
constexpr int SMEM_BYTES = OFF_MAX + 32;
constexpr int PLANE = OUT_HEIGHT * OUT_WIDTH;
static_assert(OFF_STAGE + 6 * STAGE_BYTES <= OFF_MISC && SMEM_BYTES <= 227 * 1024);
static_assert(RAW_BYTES % 128 == 0 && OFF_MISC % 16 == 0 && JOBS <= 8);
static_assert(BATCH * OUT_HEIGHT / NBLK + 1 <= OUT_HEIGHT && BATCH * OUT_HEIGHT / NBLK >= 2);

__device__ __forceinline__ void mbar_init(unsigned bar, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(bar), "r"(arrivals) : "memory");
}
__device__ __forceinline__ void fence_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ __forceinline__ void mbar_expect(unsigned bar, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(bytes) : "memory");
}
__device__ __forceinline__ void mbar_arrive(unsigned bar) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(bar) : "memory");
}
__device__ __forceinline__ void mbar_wait(unsigned bar, int parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(bar), "r"(parity) : "memory");
  } while (!done);
}
__device__ __forceinline__ void named_sync(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory"); }
__device__ __forceinline__ void named_arrive(int id, int threads) { asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory"); }
__device__ __forceinline__ unsigned pack_halves(float low, float high) {
  unsigned r;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(r) : "f"(high), "f"(low));
  return r;
}
__device__ __forceinline__ void pin(float (&d)[28]) {
#pragma unroll
  for (int i = 0; i < 28; ++i) asm volatile("" : "+f"(d[i])::"memory");
}
#define D4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
// `low` is the descriptor's low word. The high word holds a stride of 128 bytes and no swizzle.
__device__ __forceinline__ void wgmma(float (&d)[28], const unsigned (&f)[4], unsigned low, int add) {
  asm volatile(
      "{ .reg .pred p; .reg .b64 bd; setp.ne.b32 p, %34, 0; mov.b64 bd, {%32, %33}; "
      "wgmma.mma_async.sync.aligned.m64n56k16.f32.f16.f16 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27}, "
      "{%28,%29,%30,%31}, bd, p, 1, 1, 0; }"
      : D4(0), D4(4), D4(8), D4(12), D4(16), D4(20), D4(24)
      : "r"(f[0]), "r"(f[1]), "r"(f[2]), "r"(f[3]), "r"(low), "r"(8u), "r"(add));
}

// Line l of a group is row l / 3 of channel l % 3. Thread i holds padded columns 2i and 2i + 1.
__device__ __forceinline__ void read_group(float2 (&v)[12], const unsigned char* raw, int i) {
  const bool inside = i >= 1 && i <= WIDTH / 2;
  const float2* from = reinterpret_cast<const float2*>(raw) + (inside ? i - 1 : 0);
#pragma unroll
  for (int l = 0; l < 12; ++l) {
    v[l] = make_float2(0.f, 0.f);
    if (inside) v[l] = from[((l % 3) * 4 + l / 3) * (WIDTH / 2)];
  }
}
// Planes 0 to 5: entries of two lines by four columns. Plane 6: eight columns of line 8.
__device__ __forceinline__ void write_group(const float2 (&v)[12], unsigned char* slot, int i, float s) {
#pragma unroll
  for (int e = 0; e < 6; ++e) {
    const uint2 o = make_uint2(pack_halves(v[2 * e].x * s, v[2 * e].y * s), pack_halves(v[2 * e + 1].x * s, v[2 * e + 1].y * s));
    *reinterpret_cast<uint2*>(slot + e * 1024 + i * 8) = o;
    if (e == 4) {
      unsigned* to = reinterpret_cast<unsigned*>(slot + 6144 + (i >> 1) * 16 + (i & 1) * 4);
      to[0] = o.x;
      if (i >= 2) to[-2] = o.x;
    }
  }
}
__device__ __forceinline__ constexpr int line_offset(int l) { return (l % 3) * 121 + (l / 3) * 11; }

__global__ void __launch_bounds__(384, 1) conv_pool(const __grid_constant__ CUtensorMap map, Args a) {
  extern __shared__ __align__(128) unsigned char smem[];
  const unsigned base = (unsigned)__cvta_generic_to_shared(smem);
  const unsigned raw_full = base + OFF_MISC, full = raw_full + 64, empty = raw_full + 128;
  const unsigned w_full = raw_full + 192, w_done = raw_full + 224;
  int2* meta = reinterpret_cast<int2*>(smem + OFF_META);
  const int lane = threadIdx.x & 31;
  const int warp = __shfl_sync(0xffffffffu, (int)(threadIdx.x >> 5), 0);

  // The block's pooled rows: n0 of one image from row p0, then n1 from the top of the next.
  const int begin = blockIdx.x * (BATCH * OUT_HEIGHT) / NBLK;
  const int count = (int)((blockIdx.x + 1) * (BATCH * OUT_HEIGHT) / NBLK) - begin;
  const int image = begin / OUT_HEIGHT, p0 = begin % OUT_HEIGHT;
  const int n0 = min(count, OUT_HEIGHT - p0), n1 = count - n0;

  if (threadIdx.x == 0) {
    for (int s = 0; s < 3; ++s) mbar_init(w_full + 8 * s, 1);
    for (int s = 0; s < RAW; ++s) mbar_init(raw_full + 8 * s, 1);
    for (int s = 0; s < JOBS; ++s) {
      mbar_init(full + 8 * s, 128);
      mbar_init(empty + 8 * s, 8);
    }
    mbar_init(w_done, 256);
    fence_async();
  }
  __syncthreads();

  if (warp >= 8) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 88;");
    const int i = threadIdx.x - 256;
    const int groups0 = 2 * n0 + 3, groups = groups0 + (n1 > 0 ? 2 * n1 + 3 : 0);
    const CUtensorMap* mp = &map;
    auto fetch = [&](int n) {
      const int g = n < groups0 ? 2 * p0 + n : n - groups0;
      const int z = (n < groups0 ? image : image + 1) * CHANNELS;
      const unsigned bar = raw_full + 8 * (n % RAW);
      mbar_expect(bar, RAW_BYTES);
      asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
                   ::"r"(base + (n % RAW) * RAW_BYTES), "l"(mp), "r"(0), "r"(4 * g - 2), "r"(z), "r"(bar) : "memory");
    };
    if (i == 0) {
      for (int n = 0; n < RAW; ++n) fetch(n);
    }
    __syncwarp();
    unsigned* maxima = reinterpret_cast<unsigned*>(smem + OFF_MAX);
    unsigned m1 = 0, m2 = 0;
    int current = 127, slot = SLOTS - 1, job = 0, parity = 1;
#pragma unroll 1
    for (int n = 0; n < groups; ++n) {
      float2 v[12];
      mbar_wait(raw_full + 8 * (n % RAW), (n / RAW) & 1);
      read_group(v, smem + (n % RAW) * RAW_BYTES, i);
      float ma = 0.f, mb = 0.f;
#pragma unroll
      for (int l = 0; l < 12; ++l) {
        ma = fmaxf(ma, fabsf(v[l].x));
        mb = fmaxf(mb, fabsf(v[l].y));
      }
      const unsigned mw = __reduce_max_sync(0xffffffffu, __float_as_uint(fmaxf(ma, mb)));
      if (lane == 0) maxima[(n & 1) * 4 + warp - 8] = mw;
      __syncwarp();
      named_sync(1, 128);
      // Group n - 3 is no longer needed by anyone.
      if (i == 96 && n >= 3 && n - 3 + RAW < groups) fetch(n - 3 + RAW);
      __syncwarp();
      const uint4 q = *reinterpret_cast<const uint4*>(maxima + (n & 1) * 4);
      const unsigned m0 = max(max(q.x, q.y), max(q.z, q.w));
      const int exponent = max((int)(max(m0, max(m1, m2)) >> 23), 12);
      m2 = m1;
      m1 = m0;
      const int local = n < groups0 ? n : n - groups0;
      if (local < 2) continue;

      const bool prime = local == 2 || exponent > current + 3 || exponent < current - 6;
      if (prime) current = exponent;
      const float s = __int_as_float((265 - current) << 23);
      if (n == 3) mbar_wait(w_done, 0);
      mbar_wait(empty + 8 * job, parity);
      if (prime) {
#pragma unroll 1
        for (int back = 2; back > 0; --back) {
          float2 u[12];
          read_group(u, smem + ((n - back) % RAW) * RAW_BYTES, i);
          slot = slot == SLOTS - 1 ? 0 : slot + 1;
          write_group(u, smem + OFF_RING + slot * SLOT_BYTES, i, s);
        }
      }
      slot = slot == SLOTS - 1 ? 0 : slot + 1;
      write_group(v, smem + OFF_RING + slot * SLOT_BYTES, i, s);
      if (i == 0) meta[job] = make_int2(slot, (current - 11) << 23);
      fence_async();
      mbar_arrive(full + 8 * job);
      if (++job == JOBS) { job = 0; parity ^= 1; }
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 208;");
    const int g = lane >> 2, t = lane & 3, wg = warp >> 2;
    const bool active = warp < 6;
    // Fragment row g + 8h is filter filter0 + 4g + h, which makes the gather conflict-free.
    const int filter0 = 32 * (warp >> 1) + 2 * (warp & 1);
    unsigned f[25][4];
    float w_inverse[2] = {0.f, 0.f}, bias[2] = {0.f, 0.f};
    if (active) {
      const int part = warp >> 1;
      if (lane == 0 && (warp & 1) == 0) {
        mbar_expect(w_full + 8 * part, W_PART);
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                     ::"r"(base + OFF_W + part * W_PART), "l"(a.weight + part * 32 * TAPS), "r"(W_PART), "r"(w_full + 8 * part) : "memory");
      }
      __syncwarp();
      bias[0] = __ldg(a.bias + filter0 + 4 * g);
      bias[1] = __ldg(a.bias + filter0 + 4 * g + 1);
      mbar_wait(w_full + 8 * part, 0);
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        const float* w = reinterpret_cast<const float*>(smem + OFF_W) + (filter0 + 4 * g + h) * TAPS;
        const float* wa = w + (t & 2) + ((t & 1) ? 121 : 0);   // the odd line is the next channel
        const float* wb = w + (t & 2) + ((t & 1) ? -231 : 0);  // the odd line starts the next row
        float v[25][4];
#pragma unroll
        for (int s = 0; s < 24; ++s) {
#pragma unroll
          for (int u = 0; u < 2; ++u) {
            const int l = 4 * (s % 9 / 3) + 2 * u, dj = s % 3;
            const float* from = (l % 3 == 2 ? wb : wa) + (s / 9) * 44 + line_offset(l) + 4 * dj;
            v[s][2 * u] = from[0];
            v[s][2 * u + 1] = 0.f;
            if (dj < 2 || t < 2) v[s][2 * u + 1] = from[1];
          }
        }
        v[24][0] = w[352 + 2 * t];
        v[24][1] = w[353 + 2 * t];
        v[24][2] = 0.f;
        v[24][3] = 0.f;
        if (t < 2) v[24][2] = w[360 + 2 * t];
        if (t == 0) v[24][3] = w[361];
        float mx[4] = {0.f, 0.f, 0.f, 0.f};
#pragma unroll
        for (int s = 0; s < 25; ++s) {
#pragma unroll
          for (int u = 0; u < 4; ++u) mx[u] = fmaxf(mx[u], fabsf(v[s][u]));
        }
        float m = fmaxf(fmaxf(mx[0], mx[1]), fmaxf(mx[2], mx[3]));
        m = fmaxf(m, __shfl_xor_sync(0xffffffffu, m, 1));
        m = fmaxf(m, __shfl_xor_sync(0xffffffffu, m, 2));
        const int exponent = max(__float_as_int(m) >> 23, 12);
        const float scale = __int_as_float((265 - exponent) << 23);
        w_inverse[h] = __int_as_float((exponent - 11) << 23);
#pragma unroll
        for (int s = 0; s < 25; ++s) {
          f[s][h] = pack_halves(v[s][0] * scale, v[s][1] * scale);
          f[s][2 + h] = pack_halves(v[s][2] * scale, v[s][3] * scale);
          asm volatile("" : "+r"(f[s][h]), "+r"(f[s][2 + h])::"memory");
        }
      }
    } else {
#pragma unroll
      for (int s = 0; s < 25; ++s) f[s][0] = f[s][1] = f[s][2] = f[s][3] = 0u;
    }
#pragma unroll
    for (int s = 0; s < 25; ++s) asm volatile("" : "+r"(f[s][0]), "+r"(f[s][1]), "+r"(f[s][2]), "+r"(f[s][3])::"memory");
    mbar_arrive(w_done);

    float* stage = reinterpret_cast<float*>(smem + OFF_STAGE + (active ? warp : 0) * STAGE_BYTES);
    const int jobs0 = 2 * n0 + 1, jobs = jobs0 + (n1 > 0 ? 2 * n1 + 1 : 0);
    const unsigned ring = ((base + OFF_RING) & 0x3FFFF) >> 4;
    const int neighbour = (lane & 28) | ((t + 1) & 3);
    float d[28], carry[28];
#pragma unroll
    for (int k = 0; k < 28; ++k) d[k] = carry[k] = 0.f;
    int job = 0, parity = 0;

#pragma unroll 1
    for (int n = 0; n < jobs; ++n) {
      mbar_wait(full + 8 * job, parity);
      const int2 info = meta[job];
      const int s2 = __shfl_sync(0xffffffffu, info.x, 0);
      const int s1 = s2 == 0 ? SLOTS - 1 : s2 - 1;
      const int s0 = s1 == 0 ? SLOTS - 1 : s1 - 1;
      const unsigned b0 = ring + s0 * (SLOT_BYTES / 16), b1 = ring + s1 * (SLOT_BYTES / 16), b2 = ring + s2 * (SLOT_BYTES / 16);
      if constexpr (ORDER == 1) {
        if (wg == 1 || n > 0) named_sync(2 + wg, 256);
      } else if constexpr (ORDER == 2) {
        if (wg == 1 && n == 0) named_sync(3, 256);
      }
      pin(d);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int s = 0; s < 24; ++s)
        wgmma(d, f[s], (s < 9 ? b0 : s < 18 ? b1 : b2) + (unsigned)((s % 9 / 3) * 128 + s % 3 + (64 << 16)), s > 0);
      wgmma(d, f[24], b2 + (unsigned)(384 + (2 << 16)), 1);
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      if constexpr (ORDER == 1) {
        if (wg == 0 || n + 1 < jobs) named_arrive(3 - wg, 256);
      } else if constexpr (ORDER == 2) {
        if (wg == 0 && n == 0) named_arrive(3, 256);
      }
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
      pin(d);
      __syncwarp();
      if (lane == 0) mbar_arrive(empty + 8 * job);
      if (++job == JOBS) { job = 0; parity ^= 1; }

      if (active) {
        const float k0 = __int_as_float(info.y) * w_inverse[0], k1 = __int_as_float(info.y) * w_inverse[1];
        const int local = n < jobs0 ? n : n - jobs0;
        if (local & 1) {
#pragma unroll
          for (int k = 0; k < 28; ++k) carry[k] = fmaxf(carry[k], fmaf(d[k], (k & 2) ? k1 : k0, bias[(k >> 1) & 1]));
        } else {
          float m[28];
#pragma unroll
          for (int k = 0; k < 28; ++k) {
            const float value = fmaf(d[k], (k & 2) ? k1 : k0, bias[(k >> 1) & 1]);
            m[k] = fmaxf(carry[k], value);
            carry[k] = value;
          }
          if (local > 0) {
#pragma unroll
            for (int j = 0; j < 7; ++j) {
#pragma unroll
              for (int h = 0; h < 2; ++h) {
                const int k = 4 * j + 2 * h;
                const float send = t == 0 ? m[j < 6 ? k + 4 : k] : m[k];
                const float next = __shfl_sync(0xffffffffu, send, neighbour);
                stage[(8 * h + g) * 28 + 4 * j + t] = fmaxf(fmaxf(m[k], m[k + 1]), fmaxf(next, 0.f));
              }
            }
            __syncwarp();
            const int row = (n < jobs0 ? p0 : 0) + (local >> 1) - 1;
            float* out = a.y + ((n < jobs0 ? image : image + 1) * FILTERS + filter0) * PLANE + row * OUT_WIDTH + lane;
            if (lane < OUT_WIDTH) {
              float o[16];
#pragma unroll
              for (int r = 0; r < 16; ++r) o[r] = stage[r * 28 + lane];
#pragma unroll
              for (int r = 0; r < 16; ++r) {
                float* to = out + (4 * (r & 7) + (r >> 3)) * PLANE;
                if constexpr (STREAM != 0) __stcs(to, o[r]);
                else *to = o[r];
              }
            }
            __syncwarp();
          }
        }
      }
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  CUtensorMap map = p.tensor_map(a.x, {.size = {WIDTH, HEIGHT, BATCH * CHANNELS}, .box = {WIDTH, 4, CHANNELS}});
  LAUNCH(p, conv_pool, {.grid = NBLK, .block = 384, .shared = SMEM_BYTES}, map, a);
}
