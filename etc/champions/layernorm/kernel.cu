// Model-written. Each knob's first value is the tuned one.
// knob THREADS: 256, 512
// knob PREFETCH: 3, 4, 0, 2, 6
// knob EARLY_PREFETCH: 0, 1
// knob BIAS_CHUNKS: 5, 4
// knob EVICT_FIRST: 0, 1
// knob STREAM_STORE: 0, 1

constexpr int FEATURES = CHANNELS * HEIGHT * WIDTH;
constexpr int BLOCKS = 128;
constexpr int SLICE = FEATURES / BLOCKS;
constexpr int CHUNK = 4096;
constexpr int CHUNK_BYTES = CHUNK * 4;
constexpr int CHUNK_VECS = CHUNK / 4;
constexpr int CHUNKS = SLICE / CHUNK;
constexpr int SLOTS = 14 - BIAS_CHUNKS;
constexpr int AHEAD = SLOTS - CHUNKS;
constexpr int REG_CHUNKS = CHUNKS - BIAS_CHUNKS;
constexpr int VECS = CHUNK_VECS / THREADS;
constexpr int WARPS = THREADS / 32;
constexpr int SHARED_BYTES = 14 * CHUNK_BYTES;
static_assert(CHUNKS == 8 && AHEAD >= 1 && AHEAD + PREFETCH <= CHUNKS && VECS % 2 == 0, "bad shape");

using u64 = unsigned long long;

__device__ __forceinline__ unsigned smem_address(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ __forceinline__ void mbar_wait(unsigned bar, unsigned parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(bar), "r"(parity) : "memory");
  } while (!done);
}
__device__ __forceinline__ void load_chunk(unsigned to, const float* from, unsigned bar) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(CHUNK_BYTES) : "memory");
  if constexpr (EVICT_FIRST != 0) {
    u64 policy;
    asm volatile("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, [%3], %4;"
                 ::"r"(to), "l"(from), "r"(CHUNK_BYTES), "r"(bar), "l"(policy) : "memory");
  } else {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                 ::"r"(to), "l"(from), "r"(CHUNK_BYTES), "r"(bar) : "memory");
  }
}
// Chunk n of this block's stream, counted across samples.
__device__ __forceinline__ unsigned chunk_offset(unsigned n) {
  return (n / CHUNKS) * FEATURES + blockIdx.x * SLICE + (n % CHUNKS) * CHUNK;
}
__device__ __forceinline__ void prefetch_next(const float* x, unsigned s) {
  if (threadIdx.x == 32 && s + 1 < BATCH) {
    const float* from = x + chunk_offset((s + 1) * CHUNKS + AHEAD);
#pragma unroll
    for (int i = 0; i < PREFETCH; ++i)
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from + i * CHUNK), "r"(CHUNK_BYTES) : "memory");
  }
}

// Merges the means and variances of equally large sets over aligned groups of LANES lanes.
template <int LANES>
__device__ __forceinline__ void merge_lanes(double& mean, float& var) {
  double total = mean;
#pragma unroll
  for (int step = LANES / 2; step > 0; step >>= 1) total += __shfl_xor_sync(0xffffffffu, total, step);
  total *= 1.0 / LANES;
  const float d = (float)(mean - total);
  float v = fmaf(d, d, var) * (1.0f / LANES);
#pragma unroll
  for (int step = LANES / 2; step > 0; step >>= 1) v += __shfl_xor_sync(0xffffffffu, v, step);
  mean = total;
  var = v;
}

__global__ void __launch_bounds__(THREADS, 1) layernorm_resident(Args a, u64* partials) {
  extern __shared__ __align__(128) unsigned char smem[];
  __shared__ __align__(16) u64 bars[14];
  __shared__ double warp_mean[WARPS];
  __shared__ float warp_var[WARPS];
  __shared__ float4 result;

  const unsigned tid = threadIdx.x;
  const unsigned lane = tid & 31;
  const unsigned ring = smem_address(smem);
  const unsigned bar = smem_address(bars);
  const float4* mine = reinterpret_cast<const float4*>(smem) + tid;

  if (tid == 0) {
#pragma unroll
    for (int i = 0; i < 14; ++i) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(bar + 8 * i) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (tid == 0) {
#pragma unroll
    for (int n = 0; n < SLOTS; ++n) load_chunk(ring + n * CHUNK_BYTES, a.x + chunk_offset(n), bar + 8 * n);
#pragma unroll
    for (int i = 0; i < BIAS_CHUNKS; ++i)
      load_chunk(ring + (SLOTS + i) * CHUNK_BYTES, a.bias + chunk_offset(REG_CHUNKS + i), bar + 8 * (SLOTS + i));
  }
  __syncwarp();

  float4 weights[CHUNKS * VECS], biases[REG_CHUNKS * VECS];
  {
    const float4* wp = reinterpret_cast<const float4*>(a.weight + blockIdx.x * SLICE) + tid;
    const float4* bp = reinterpret_cast<const float4*>(a.bias + blockIdx.x * SLICE) + tid;
#pragma unroll
    for (int i = 0; i < CHUNKS * VECS; ++i) weights[i] = __ldcs(wp + i * THREADS);
#pragma unroll
    for (int i = 0; i < REG_CHUNKS * VECS; ++i) biases[i] = __ldcs(bp + i * THREADS);
  }

#pragma unroll 1
  for (unsigned s = 0; s < BATCH; ++s) {
    if constexpr (EARLY_PREFETCH != 0) prefetch_next(a.x, s);

    // Statistics of this thread's values, relative to its first tile's mean.
    float origin = 0.f, level = 0.f, m2 = 0.f;
#pragma unroll
    for (int c = 0; c < CHUNKS; ++c) {
      const unsigned n = s * CHUNKS + c;
      const unsigned slot = n % SLOTS;
      mbar_wait(bar + 8 * slot, (n / SLOTS) & 1);
#pragma unroll
      for (int t = 0; t < VECS / 2; ++t) {
        const int k = c * (VECS / 2) + t;
        const float4 u = mine[slot * CHUNK_VECS + (2 * t) * THREADS];
        const float4 v = mine[slot * CHUNK_VECS + (2 * t + 1) * THREADS];
        float e[8] = {u.x, u.y, u.z, u.w, v.x, v.y, v.z, v.w};
        if (k == 0) origin = (((e[0] + e[1]) + (e[2] + e[3])) + ((e[4] + e[5]) + (e[6] + e[7]))) * 0.125f;
#pragma unroll
        for (int i = 0; i < 8; ++i) e[i] -= origin;
        const float tile_mean = (((e[0] + e[1]) + (e[2] + e[3])) + ((e[4] + e[5]) + (e[6] + e[7]))) * 0.125f;
        float q = 0.f;
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          const float d = e[i] - tile_mean;
          q = fmaf(d, d, q);
        }
        const float d = tile_mean - level;
        level = fmaf(d, 1.0f / (float)(k + 1), level);
        m2 += fmaf(d * d, 8.0f * (float)k / (float)(k + 1), q);
      }
    }
    if constexpr (EARLY_PREFETCH == 0) prefetch_next(a.x, s);
    __syncwarp();

    double mean = (double)origin + (double)level;
    float var = m2 * (1.0f / (CHUNKS * VECS * 4));
    merge_lanes<32>(mean, var);
    if (lane == 0) {
      warp_mean[tid >> 5] = mean;
      warp_var[tid >> 5] = var;
    }
    __syncthreads();

    if (tid < 32) {
      mean = warp_mean[lane % WARPS];
      var = warp_var[lane % WARPS];
      merge_lanes<WARPS>(mean, var);
      u64* records = partials + s * (2 * BLOCKS);
      if (lane == 0) {
        // The lowest bit of each word says that it is ready.
        const u64 first = (u64)__double_as_longlong(mean) | 1ull;
        const u64 second = ((u64)__float_as_uint(var) << 32) | 1ull;
        asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
                     ::"l"(records + 2 * blockIdx.x), "l"(first), "l"(second) : "memory");
      }
      __syncwarp();
      u64 means[4], vars[4];
      unsigned ready;
      do {
#pragma unroll
        for (int i = 0; i < 4; ++i)
          asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                       : "=l"(means[i]), "=l"(vars[i]) : "l"(records + 2 * (lane + 32 * i)) : "memory");
        ready = 1u;
#pragma unroll
        for (int i = 0; i < 4; ++i) ready &= (unsigned)means[i] & (unsigned)vars[i];
      } while (!__all_sync(0xffffffffu, ready != 0));

      mean = 0.0;
#pragma unroll
      for (int i = 0; i < 4; ++i) mean += __longlong_as_double((long long)(means[i] & ~1ull));
      mean *= 0.25;
      var = 0.f;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float d = (float)(__longlong_as_double((long long)(means[i] & ~1ull)) - mean);
        var += 0.25f * fmaf(d, d, __uint_as_float((unsigned)(vars[i] >> 32)));
      }
      merge_lanes<32>(mean, var);
      if (lane == 0) {
        const float high = (float)mean;
        result = make_float4(high, (float)(mean - (double)high), rsqrtf(var + 1e-5f), 0.f);
      }
    }
    if (s == 0) {
#pragma unroll
      for (int i = 0; i < BIAS_CHUNKS; ++i) mbar_wait(bar + 8 * (SLOTS + i), 0);
    }
    __syncthreads();

    const float4 r = result;
    const float shift = -r.y * r.z;
    float4* out = reinterpret_cast<float4*>(a.y + chunk_offset(s * CHUNKS)) + tid;
#pragma unroll
    for (int c = 0; c < CHUNKS; ++c) {
      const unsigned n = s * CHUNKS + c;
      const unsigned slot = n % SLOTS;
#pragma unroll
      for (int j = 0; j < VECS; ++j) {
        float4 v = mine[slot * CHUNK_VECS + j * THREADS];
        const float4 w = weights[c * VECS + j];
        float4 b;
        if (c < REG_CHUNKS) b = biases[(c % REG_CHUNKS) * VECS + j];
        else b = mine[(SLOTS + c - REG_CHUNKS) * CHUNK_VECS + j * THREADS];
        v.x = fmaf(fmaf(v.x - r.x, r.z, shift), w.x, b.x);
        v.y = fmaf(fmaf(v.y - r.x, r.z, shift), w.y, b.y);
        v.z = fmaf(fmaf(v.z - r.x, r.z, shift), w.z, b.z);
        v.w = fmaf(fmaf(v.w - r.x, r.z, shift), w.w, b.w);
        if constexpr (STREAM_STORE != 0) __stcs(out + c * CHUNK_VECS + j * THREADS, v);
        else out[c * CHUNK_VECS + j * THREADS] = v;
      }
      __syncthreads();  // every warp has read the slot
      if (tid == 0 && n + SLOTS < BATCH * CHUNKS)
        load_chunk(ring + slot * CHUNK_BYTES, a.x + chunk_offset(n + SLOTS), bar + 8 * slot);
      __syncwarp();
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  u64* partials = p.workspace<u64>(2 * BATCH * BLOCKS);
  p.zero(partials, 2 * BATCH * BLOCKS * sizeof(u64));
  LAUNCH(p, layernorm_resident, {.grid = BLOCKS, .block = THREADS, .shared = SHARED_BYTES, .cooperative = true}, a, partials);
}
