// Three launches: the mean and spread of each chunk, their merger for each sample, then the output.
// knob THREADS: 256, 128, 512
// knob LOADS: 4, 2, 8  (float4s that a thread holds of its chunk)
// knob SAMPLES: 4, 1, 2, 8, 16  (that share one read of weight and bias)
constexpr int FEATURES = CHANNELS * HEIGHT * WIDTH;
constexpr int QUADS = FEATURES / 4;
constexpr int CHUNK = 4 * THREADS * LOADS;
constexpr int CHUNKS = FEATURES / CHUNK;
constexpr double EPSILON = 1e-5;
static_assert(FEATURES % CHUNK == 0 && BATCH % SAMPLES == 0 && THREADS % 32 == 0);

struct Moments {
  float mean;
  float variance;
};

struct Transform {
  float mean;
  float scale;
};

// Adds one value from each thread of the block, and gives every thread the result.
template <class T>
__device__ T block_sum(T value) {
  __shared__ T of_warp[THREADS / 32];
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(0xffffffff, value, lanes);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = 0;
  for (int warp = 0; warp < THREADS / 32; ++warp) value += of_warp[warp];
  __syncthreads();
  return value;
}

__global__ void __launch_bounds__(THREADS) measure_chunks(Args a, Moments* chunks) {
  const float4* x = reinterpret_cast<const float4*>(a.x) + blockIdx.x * (CHUNK / 4) + threadIdx.x;
  float4 v[LOADS];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < LOADS; ++i) {
    v[i] = x[i * THREADS];
    sum += (v[i].x + v[i].y) + (v[i].z + v[i].w);
  }
  const float mean = block_sum(sum) / CHUNK;

  float squares = 0;
#pragma unroll
  for (int i = 0; i < LOADS; ++i) {
    const float4 d = make_float4(v[i].x - mean, v[i].y - mean, v[i].z - mean, v[i].w - mean);
    squares += (d.x * d.x + d.y * d.y) + (d.z * d.z + d.w * d.w);
  }
  const float variance = block_sum(squares) / CHUNK;
  if (threadIdx.x == 0) chunks[blockIdx.x] = {mean, variance};
}

// The whole variance is the mean variance within chunks plus the variance of their means.
__global__ void __launch_bounds__(THREADS)
    merge_chunks(const Moments* chunks, Transform* transforms) {
  chunks += blockIdx.x * CHUNKS;
  double sum = 0;
  for (int i = threadIdx.x; i < CHUNKS; i += THREADS) sum += chunks[i].mean;
  const double mean = block_sum(sum) / CHUNKS;

  double spread = 0;
  for (int i = threadIdx.x; i < CHUNKS; i += THREADS) {
    spread += chunks[i].variance + (chunks[i].mean - mean) * (chunks[i].mean - mean);
  }
  const double scale = 1 / sqrt(block_sum(spread) / CHUNKS + EPSILON);
  if (threadIdx.x == 0)
    transforms[blockIdx.x] = {static_cast<float>(mean), static_cast<float>(scale)};
}

__global__ void __launch_bounds__(THREADS) normalise(Args a, const Transform* transforms) {
  const int quad = blockIdx.x * THREADS + threadIdx.x;
  const float4 w = reinterpret_cast<const float4*>(a.weight)[quad];
  const float4 b = reinterpret_cast<const float4*>(a.bias)[quad];
#pragma unroll
  for (int i = 0; i < SAMPLES; ++i) {
    const int sample = blockIdx.y * SAMPLES + i;
    const Transform t = transforms[sample];
    const float4 v = reinterpret_cast<const float4*>(a.x)[sample * QUADS + quad];
    reinterpret_cast<float4*>(a.y)[sample * QUADS + quad] =
        make_float4((v.x - t.mean) * t.scale * w.x + b.x, (v.y - t.mean) * t.scale * w.y + b.y,
                    (v.z - t.mean) * t.scale * w.z + b.z, (v.w - t.mean) * t.scale * w.w + b.w);
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  Moments* chunks = p.workspace<Moments>(BATCH * CHUNKS);
  Transform* transforms = p.workspace<Transform>(BATCH);
  LAUNCH(p, measure_chunks, {.grid = BATCH * CHUNKS, .block = THREADS}, a, chunks);
  LAUNCH(p, merge_chunks, {.grid = BATCH, .block = THREADS}, chunks, transforms);
  LAUNCH(p, normalise, {.grid = {QUADS / THREADS, BATCH / SAMPLES}, .block = THREADS}, a,
         transforms);
}
