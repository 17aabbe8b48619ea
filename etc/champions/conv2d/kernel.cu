// Model-written. Each knob's first value is the tuned one.
// knob RING: 6, 8, 10, 12
// knob PATCHES: 2, 3, 4
// knob BULK: 0, 1

constexpr int STEPS = 26;
constexpr int GROUP_BYTES = 12 * WIDTH * 4;  // four rows of three channels
constexpr int LINE_BYTES = 57 * 16;
constexpr int PLANE_BYTES = 4 * LINE_BYTES;
constexpr int PATCH_BYTES = 6 * PLANE_BYTES;
constexpr int PITCH = 120;
constexpr int PIXELS = OUT_HEIGHT * OUT_WIDTH;
constexpr int BLOCKS = 132;
constexpr int ALL_ROWS = BATCH * OUT_HEIGHT;
constexpr int PATCH_AT = RING * GROUP_BYTES;
constexpr int STAGE_AT = PATCH_AT + PATCHES * PATCH_BYTES;
constexpr int BAR_AT = STAGE_AT + FILTERS * PITCH * 4;
constexpr int MISC_AT = BAR_AT + 256;
constexpr int SMEM_BYTES = MISC_AT + 128;
static_assert(SMEM_BYTES <= 227 * 1024);
static_assert(RING >= 4 && RING + 2 * PATCHES <= 32);
static_assert(ALL_ROWS / BLOCKS + 1 <= OUT_HEIGHT);  // a block meets at most two images

__device__ __forceinline__ unsigned smem_address(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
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
__device__ __forceinline__ void tma_load3(unsigned to, const CUtensorMap* map, int x, int y, int z, unsigned bar) {
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
               ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(z), "r"(bar) : "memory");
}
__device__ __forceinline__ void bulk_store(void* to, unsigned from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), "r"(from), "r"(bytes) : "memory");
}
__device__ __forceinline__ void store_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
__device__ __forceinline__ void store_wait() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
__device__ __forceinline__ void producer_sync() { asm volatile("bar.sync 1, 128;" ::: "memory"); }
__device__ __forceinline__ void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ __forceinline__ void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
__device__ __forceinline__ void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }
__device__ __forceinline__ void pin(float (&d)[56]) {
#pragma unroll
  for (int i = 0; i < 56; ++i) asm volatile("" : "+f"(d[i])::"memory");
}
__device__ __forceinline__ unsigned pack_halves(float low, float high) {
  unsigned r;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(r) : "f"(high), "f"(low));
  return r;
}
__device__ __forceinline__ float fp16_scale(unsigned largest_bits) {
  const int exponent = (int)(largest_bits >> 23) - 127;
  return __int_as_float((127 + min(14 - exponent, 126)) << 23);
}
__device__ __forceinline__ float inverse_power(float scale) { return __int_as_float((254 << 23) - __float_as_int(scale)); }

#define WG_D8(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
// `low` is the descriptor's low word; the high word is a stride of 128 bytes and no swizzle.
__device__ __forceinline__ void wgmma112(float (&d)[56], const unsigned (&w)[4], unsigned low, int add) {
  const uint64_t b = (uint64_t)low | ((uint64_t)8 << 32);
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %61, 0; wgmma.mma_async.sync.aligned.m64n112k16.f32.f16.f16 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,"
      "%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,"
      "%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55}, "
      "{%56,%57,%58,%59}, %60, p, 1, 1, 0; }"
      : WG_D8(0), WG_D8(8), WG_D8(16), WG_D8(24), WG_D8(32), WG_D8(40), WG_D8(48)
      : "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "l"(b), "r"(add));
}

// The line pair and the column chunk of half `h` of k-step `s`, and its place in a patch.
__host__ __device__ constexpr int step_pair(int s, int h) { return s < 24 ? 2 * (s / 3) + h : (s == 24 ? 16 : 16 + h); }
__host__ __device__ constexpr int step_chunk(int s, int h) { return s < 24 ? s % 3 : (s == 24 ? h : 2); }
__host__ __device__ constexpr int step_offset(int s, int h) {
  return (step_pair(s, h) % 6) * PLANE_BYTES + (step_pair(s, h) / 6) * LINE_BYTES + step_chunk(s, h) * 16;
}

// One block for each of the 128 padded rows. A chunk is [A0 A1 B0 B1 A2 A3 B2 B3] for lines A and B.
__global__ void __launch_bounds__(128) pack_weights(Args a, unsigned* packed, float2* factors) {
  __shared__ unsigned maxima[4];
  asm volatile("griddepcontrol.launch_dependents;");
  const int tid = threadIdx.x;
  const int warp = blockIdx.x >> 4, row = blockIdx.x & 15;
  const int filter = warp * 12 + row;
  const int s = tid >> 2, t = tid & 3;
  float bias = 0.f;
  if (tid == 0 && row < 12) bias = a.bias[filter];
  float v[4];
  float largest = 0.f;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int line = 2 * step_pair(s, i >> 1) + (t & 1);
    const int col = 4 * step_chunk(s, i >> 1) + (t & 2) + (i & 1);
    v[i] = 0.f;
    if (row < 12 && s < STEPS && line < 33 && col < 11) v[i] = a.weight[((filter * 3 + line % 3) * 11 + line / 3) * 11 + col];
    largest = fmaxf(largest, fabsf(v[i]));
  }
  const unsigned bits = __reduce_max_sync(0xffffffffu, __float_as_uint(largest));
  if ((tid & 31) == 0) maxima[tid >> 5] = bits;
  __syncthreads();
  const float scale = fp16_scale(max(max(maxima[0], maxima[1]), max(maxima[2], maxima[3])));
  if (s < STEPS) {
    unsigned* to = packed + ((warp * STEPS + s) * 32 + (row & 7) * 4 + t) * 4 + (row >> 3);
    to[0] = pack_halves(v[0] * scale, v[1] * scale);
    to[2] = pack_halves(v[2] * scale, v[3] * scale);
  }
  if (tid == 0) factors[blockIdx.x] = make_float2(inverse_power(scale), bias);
}

__device__ __forceinline__ void read_lines(float4 (&v)[6], const unsigned char* from) {
#pragma unroll
  for (int l = 0; l < 6; ++l) v[l] = *reinterpret_cast<const float4*>(from + ((l % 3) * 4 + l / 3) * (WIDTH * 4));
}
__device__ __forceinline__ float lines_max(const float4 (&v)[6]) {
  float m = 0.f;
#pragma unroll
  for (int l = 0; l < 6; ++l) m = fmaxf(m, fmaxf(fmaxf(fabsf(v[l].x), fabsf(v[l].y)), fmaxf(fabsf(v[l].z), fabsf(v[l].w))));
  return m;
}
__device__ __forceinline__ void write_lines(const float4 (&v)[6], unsigned char* to, float s) {
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const float4 p = v[2 * i], q = v[2 * i + 1];
    *reinterpret_cast<uint2*>(to + i * PLANE_BYTES) = make_uint2(pack_halves(p.x * s, p.y * s), pack_halves(q.x * s, q.y * s));
    *reinterpret_cast<uint2*>(to + i * PLANE_BYTES + 8) = make_uint2(pack_halves(p.z * s, p.w * s), pack_halves(q.z * s, q.w * s));
  }
}

__global__ void __launch_bounds__(384, 1) conv_main(const __grid_constant__ CUtensorMap map, float* y, uint4* packed, float2* factors) {
  extern __shared__ __align__(128) unsigned char smem[];
  const unsigned base = smem_address(smem);
  const unsigned raw_bar = base + BAR_AT;
  const unsigned full_bar = raw_bar + 8 * RING;
  const unsigned empty_bar = full_bar + 8 * PATCHES;
  unsigned* maxima = reinterpret_cast<unsigned*>(smem + MISC_AT);
  float* unscales = reinterpret_cast<float*>(smem + MISC_AT + 32);
  const int tid = threadIdx.x;
  const int lane = tid & 31;
  const int warp = __shfl_sync(0xffffffffu, tid >> 5, 0);

  const int row_begin = (int)blockIdx.x * ALL_ROWS / BLOCKS;
  const int row_end = ((int)blockIdx.x + 1) * ALL_ROWS / BLOCKS;
  const int image0 = row_begin / OUT_HEIGHT;
  const int row0 = row_begin - image0 * OUT_HEIGHT;
  const int rows0 = min(row_end - row_begin, OUT_HEIGHT - row0);
  const int rows1 = row_end - row_begin - rows0;
  const int groups = rows0 + 2 + (rows1 > 0 ? rows1 + 2 : 0);
  const CUtensorMap* map_pointer = &map;

  auto issue = [&](int i) {
    const bool second = i >= rows0 + 2;
    const int group = second ? i - rows0 - 2 : row0 + i;
    const int slot = i % RING;
    mbar_expect(raw_bar + 8 * slot, GROUP_BYTES);
    tma_load3(base + slot * GROUP_BYTES, map_pointer, 0, 4 * group - 2, 3 * (image0 + (second ? 1 : 0)), raw_bar + 8 * slot);
  };

  if (tid == 0) {
    for (int i = 0; i < RING; ++i) mbar_init(raw_bar + 8 * i, 1);
    for (int i = 0; i < PATCHES; ++i) {
      mbar_init(full_bar + 8 * i, 1);
      mbar_init(empty_bar + 8 * i, 8);
    }
    fence_async();
    for (int i = 0; i < 4; ++i) issue(i);
  }
  for (int i = tid; i < PATCHES * PATCH_BYTES / 16; i += 384) {
    reinterpret_cast<uint4*>(smem + PATCH_AT)[i] = make_uint4(0u, 0u, 0u, 0u);
  }
  fence_async();
  __syncthreads();

  if (warp < 4) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 104;");
    int issued = 4;
    if (tid == 0) {
      for (; issued < RING; ++issued) issue(issued);
    }
    const bool active = (tid & 63) < 56;
    const int column = min(tid & 63, 55);
    const int side = tid >> 6;
    const unsigned char* raw = smem + side * 2 * WIDTH * 4 + column * 16;
    unsigned char* patch = smem + PATCH_AT + side * 3 * PLANE_BYTES + column * 16 + 8;
    int at = 0, slot = 0, phase = 0;
    float4 u[6], v[6];
    auto fetch = [&](float4 (&to)[6], int i) {
      mbar_wait(raw_bar + 8 * (i % RING), (i / RING) & 1);
      read_lines(to, raw + (i % RING) * GROUP_BYTES);
    };
#pragma unroll 1
    for (int segment = 0; segment < 2; ++segment) {
      int left = segment == 0 ? rows0 : rows1;
      if (left == 0) break;
      fetch(u, at);
      fetch(v, at + 1);
      float carried = fmaxf(lines_max(u), lines_max(v));
#pragma unroll 1
      for (; left > 0; left -= 2) {
        // A one-row tile repeats its third group in place of a fourth.
        fetch(u, at + 2);
        fetch(v, at + (left > 1 ? 3 : 2));
        const float fresh = fmaxf(lines_max(u), lines_max(v));
        const unsigned bits = __reduce_max_sync(0xffffffffu, __float_as_uint(fmaxf(fresh, carried)));
        carried = fresh;
        if (lane == 0) maxima[warp] = bits;
        mbar_wait(empty_bar + 8 * slot, phase ^ 1);
        producer_sync();
        const uint4 m = *reinterpret_cast<const uint4*>(maxima);
        const float scale = fp16_scale(max(max(m.x, m.y), max(m.z, m.w)));
        if (active) {
          unsigned char* to = patch + slot * PATCH_BYTES;
          write_lines(u, to + 2 * LINE_BYTES, scale);
          read_lines(u, raw + (at % RING) * GROUP_BYTES);
          write_lines(v, to + 3 * LINE_BYTES, scale);
          read_lines(v, raw + ((at + 1) % RING) * GROUP_BYTES);
          write_lines(u, to, scale);
          write_lines(v, to + LINE_BYTES, scale);
        }
        if (tid == 0) unscales[slot] = inverse_power(scale);
        fence_async();
        producer_sync();
        at += left > 2 ? 2 : left + 2;
        if (tid == 0) {
          mbar_arrive(full_bar + 8 * slot);
          const int limit = min(groups, at + RING);
          for (; issued < limit; ++issued) issue(issued);
        }
        __syncwarp();
        if (++slot == PATCHES) {
          slot = 0;
          phase ^= 1;
        }
      }
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 200;");
    const int cw = warp - 4;
    const int g = lane >> 2, t = lane & 3;
    asm volatile("griddepcontrol.wait;" ::: "memory");
    unsigned w[STEPS][4];
#pragma unroll
    for (int s = 0; s < STEPS; ++s) {
      const uint4 q = __ldcg(packed + (cw * STEPS + s) * 32 + lane);
      w[s][0] = q.x;
      w[s][1] = q.y;
      w[s][2] = q.z;
      w[s][3] = q.w;
    }
    const float2 f0 = __ldcg(factors + cw * 16 + g);
    const float2 f1 = __ldcg(factors + cw * 16 + g + 8);
#pragma unroll
    for (int s = 0; s < STEPS; ++s) {
      asm volatile("" : "+r"(w[s][0]), "+r"(w[s][1]), "+r"(w[s][2]), "+r"(w[s][3])::"memory");
    }
    float* stage = reinterpret_cast<float*>(smem + STAGE_AT) + cw * 12 * PITCH;
    float d[56];
#pragma unroll
    for (int i = 0; i < 56; ++i) d[i] = 0.f;

    int slot = 0, phase = 0;
#pragma unroll 1
    for (int segment = 0; segment < 2; ++segment) {
      int left = segment == 0 ? rows0 : rows1;
      int offset = ((image0 + segment) * FILTERS + cw * 12) * PIXELS + (segment == 0 ? row0 * OUT_WIDTH : 0);
      int previous_end = 0;  // zero in a segment's first tile
#pragma unroll 1
      for (; left > 0; left -= 2, offset += 2 * OUT_WIDTH) {
        mbar_wait(full_bar + 8 * slot, phase);
        const float unscale = unscales[slot];
        const unsigned low = ((base + PATCH_AT + slot * PATCH_BYTES) & 0x3FFFFu) >> 4;
        __syncwarp();
        pin(d);
        wgmma_fence();
#pragma unroll
        for (int s = 0; s < STEPS; ++s) {
          const unsigned start = (unsigned)step_offset(s, 0) >> 4;
          const unsigned leading = (unsigned)(step_offset(s, 1) - step_offset(s, 0)) >> 4;
          wgmma112(d, w[s], low + (start + (leading << 16)), s > 0 ? 1 : 0);
        }
        wgmma_commit();
        wgmma_wait();
        pin(d);
        __syncwarp();
        if (lane == 0) mbar_arrive(empty_bar + 8 * slot);
        if (++slot == PATCHES) {
          slot = 0;
          phase ^= 1;
        }

        // Move the last tile's unfinished sector to the front.
        if (lane < 12 && previous_end != 0) {
          float* mine = stage + lane * PITCH;
          const float4 c0 = *reinterpret_cast<const float4*>(mine + previous_end);
          const float4 c1 = *reinterpret_cast<const float4*>(mine + previous_end + 4);
          if constexpr (BULK != 0) store_wait();
          *reinterpret_cast<float4*>(mine) = c0;
          *reinterpret_cast<float4*>(mine + 4) = c1;
        } else {
          if constexpr (BULK != 0) store_wait();
        }
        __syncwarp();

        // PIXELS is 1 mod 8, so filter g is shifted by g within a sector, as is filter g + 8.
        float* to = stage + g * PITCH + ((offset + g) & 7) + 2 * t;
#pragma unroll
        for (int j = 0; j < 14; ++j) {
#pragma unroll
          for (int e = 0; e < 2; ++e) {
            const bool keep = !(j == 6 && e == 1 && t == 3) && !(j == 7 && e == 0 && t == 0);
            const int place = 8 * j + e - (j >= 7 ? 2 : 0);
            const float r0 = fmaf(d[4 * j + e] * unscale, f0.x, f0.y);
            const float r1 = fmaf(d[4 * j + 2 + e] * unscale, f1.x, f1.y);
            if (keep) to[place] = r0;
            if (keep && g < 4) to[place + 8 * PITCH] = r1;
          }
        }
        if constexpr (BULK != 0) fence_async();
        __syncwarp();

        const bool first = previous_end == 0;
        const int count = left > 1 ? 2 * OUT_WIDTH : OUT_WIDTH;
        const int shift = (offset + lane) & 7;
        const int begin = (first && shift != 0) ? 8 : 0;
        const int end = (shift + count) & ~7;
        previous_end = end;
        if (lane < 12) {
          const float* mine = stage + lane * PITCH;
          float* out = y + (offset + lane * PIXELS - shift);
          if constexpr (BULK != 0) {
            bulk_store(out + begin, smem_address(mine + begin), (end - begin) * 4);
            store_commit();
          }
#pragma unroll 1
          for (int i = shift; i < begin; ++i) out[i] = mine[i];
          if (left <= 2) {
#pragma unroll 1
            for (int i = end; i < shift + count; ++i) out[i] = mine[i];
          }
        }
        if constexpr (BULK == 0) {
          const int i = 4 * min(lane, 28);
#pragma unroll
          for (int f = 0; f < 12; ++f) {
            const int sh = (offset + f) & 7;
            const float4 q = *reinterpret_cast<const float4*>(stage + f * PITCH + i);
            if (i >= ((first && sh != 0) ? 8 : 0) && i < ((sh + count) & ~7)) {
              *reinterpret_cast<float4*>(y + (offset + f * PIXELS - sh + i)) = q;
            }
          }
        }
        __syncwarp();
      }
    }
    if constexpr (BULK != 0) store_wait();
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  uint4* packed = p.workspace<uint4>(8 * STEPS * 32);
  float2* factors = p.workspace<float2>(128);
  unsigned* words = reinterpret_cast<unsigned*>(packed);
  CUtensorMap map = p.tensor_map(a.x, {.size = {WIDTH, HEIGHT, BATCH * CHANNELS}, .box = {WIDTH, 4, 3}});
  LAUNCH(p, pack_weights, {.grid = 128, .block = 128}, a, words, factors);
  LAUNCH(p, conv_main, {.grid = BLOCKS, .block = 384, .shared = SMEM_BYTES, .dependent = true}, map, a.y, packed, factors);
}
