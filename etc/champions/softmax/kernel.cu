// Model-written. Each knob's first value is the tuned one.
// knob CLUSTER: 4, 8, 16
// knob THREADS: 512, 256
// knob SPARE_REGS: 32, 16
// knob LOAD_HINT: 3, 0, 1, 2
// knob STORE_HINT: 0, 1
// knob WARP_CHUNKS: 1, 0

constexpr int SLICE4 = COLS / 4 / CLUSTER;  // float4s of a block
constexpr int VECS = SLICE4 / THREADS;      // float4s of a thread
constexpr int WARPS = THREADS / 32;
constexpr int SLOTS = WARPS * CLUSTER;
constexpr int PER_LANE = SLOTS / 32;
constexpr int BY_REGS = 65536 / (THREADS * (4 * VECS + SPARE_REGS));
constexpr int BY_THREADS = 2048 / THREADS;
constexpr int MIN_BLOCKS = BY_REGS < BY_THREADS ? BY_REGS : BY_THREADS;
constexpr int STEP4 = WARP_CHUNKS ? 32 : THREADS;
static_assert(VECS * THREADS * CLUSTER * 4 == COLS, "the row must divide evenly");
static_assert(SLOTS % 32 == 0 && MIN_BLOCKS >= 1, "bad shape");

__device__ __forceinline__ float exp_diff(float x, float m) {
  float y;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"((x - m) * 1.4426950408889634f));
  return y;
}

__device__ __forceinline__ float4 load4(const float4* p) {
  float4 v;
  if constexpr (LOAD_HINT == 0) {
    asm volatile("ld.global.nc.L1::no_allocate.v4.f32 {%0,%1,%2,%3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(p));
  } else if constexpr (LOAD_HINT == 1) {
    asm volatile("ld.global.cs.v4.f32 {%0,%1,%2,%3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(p));
  } else if constexpr (LOAD_HINT == 2) {
    asm volatile("ld.global.nc.L1::no_allocate.L2::256B.v4.f32 {%0,%1,%2,%3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(p));
  } else {
    asm volatile("ld.global.v4.f32 {%0,%1,%2,%3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(p));
  }
  return v;
}

__device__ __forceinline__ float warp_max(float v) {
  // An order-preserving map to integers, which is its own inverse.
  int k = __float_as_int(v);
  k ^= (k >> 31) & 0x7fffffff;
  k = __reduce_max_sync(0xffffffffu, k);
  k ^= (k >> 31) & 0x7fffffff;
  return __int_as_float(k);
}

__device__ __forceinline__ float warp_sum(float v) {
#pragma unroll
  for (int s = 16; s > 0; s >>= 1) v += __shfl_xor_sync(0xffffffffu, v, s);
  return v;
}

__device__ __forceinline__ unsigned peer_address(unsigned address, unsigned rank) {
  unsigned r;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(r) : "r"(address), "r"(rank));
  return r;
}

__global__ void __launch_bounds__(THREADS, MIN_BLOCKS) softmax_cluster(Args a) {
  __shared__ __align__(16) float2 slots[SLOTS];
  __shared__ __align__(8) unsigned long long mbar;

  const unsigned tid = threadIdx.x, lane = tid & 31, warp = tid >> 5;
  const unsigned rank = blockIdx.x % CLUSTER;
  const unsigned first = blockIdx.x * SLICE4 + (WARP_CHUNKS ? warp * (32 * VECS) + lane : tid);
  const unsigned bar = static_cast<unsigned>(__cvta_generic_to_shared(&mbar));

  const float4* src = reinterpret_cast<const float4*>(a.x) + first;
  float4 v[VECS];
#pragma unroll
  for (int i = 0; i < VECS; ++i) v[i] = load4(src + i * STEP4);

  // Set up while the loads are in flight.
  if (tid == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(bar) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(SLOTS * 8)
                 : "memory");
  }
  __syncthreads();
  asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");

  float m = -FLT_MAX;
#pragma unroll
  for (int i = 0; i < VECS; ++i) m = fmaxf(m, fmaxf(fmaxf(v[i].x, v[i].y), fmaxf(v[i].z, v[i].w)));
  m = warp_max(m);

  float s0 = 0.f, s1 = 0.f, s2 = 0.f, s3 = 0.f;
#pragma unroll
  for (int i = 0; i < VECS; ++i) {
    v[i].x = exp_diff(v[i].x, m);
    v[i].y = exp_diff(v[i].y, m);
    v[i].z = exp_diff(v[i].z, m);
    v[i].w = exp_diff(v[i].w, m);
    s0 += v[i].x;
    s1 += v[i].y;
    s2 += v[i].z;
    s3 += v[i].w;
  }
  const float s = warp_sum((s0 + s1) + (s2 + s3));

  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
  if (lane < CLUSTER) {
    const unsigned slot = static_cast<unsigned>(__cvta_generic_to_shared(&slots[rank * WARPS + warp]));
    const unsigned long long pair =
        (static_cast<unsigned long long>(__float_as_uint(s)) << 32) | __float_as_uint(m);
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];"
                 ::"r"(peer_address(slot, lane)), "l"(pair), "r"(peer_address(bar, lane))
                 : "memory");
  }
  __syncwarp();

  unsigned ready;
  do {
    asm volatile(
        "{\n"
        ".reg .pred p;\n"
        "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], 0;\n"
        "selp.u32 %0, 1, 0, p;\n"
        "}\n"
        : "=r"(ready) : "r"(bar) : "memory");
  } while (!ready);
  __syncwarp();

  float2 part[PER_LANE];
  float top = -FLT_MAX;
#pragma unroll
  for (int i = 0; i < PER_LANE; ++i) {
    part[i] = slots[i * 32 + lane];
    top = fmaxf(top, part[i].x);
  }
  top = warp_max(top);
  float total = 0.f;
#pragma unroll
  for (int i = 0; i < PER_LANE; ++i) total = fmaf(part[i].y, exp_diff(part[i].x, top), total);
  total = warp_sum(total);
  const float f = __fdividef(exp_diff(m, top), total);

  float4* dst = reinterpret_cast<float4*>(a.y) + first;
#pragma unroll
  for (int i = 0; i < VECS; ++i) {
    const float4 o = make_float4(v[i].x * f, v[i].y * f, v[i].z * f, v[i].w * f);
    if constexpr (STORE_HINT == 1) {
      __stcs(dst + i * STEP4, o);
    } else {
      dst[i * STEP4] = o;
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax_cluster, {.grid = ROWS * CLUSTER, .block = THREADS, .cluster = CLUSTER}, a);
}
