// A block takes a row in two passes: one for the sum of exponentials, one to write.
// knob THREADS: 256, 128, 512, 1024
// knob LOADS: 2, 1, 4, 8  (float4s that a thread has in flight)
// knob BACKWARDS: 0, 1  (the second pass starts with what is freshest in L2)
// knob STREAM_STORES: 0, 1
constexpr int QUADS = COLS / 4;
constexpr int STEP = THREADS * LOADS;
static_assert(COLS % (4 * STEP) == 0 && THREADS % 32 == 0);

// Combines one value from each thread of the block, and gives every thread the result.
template <class Combine>
__device__ float reduce(float value, Combine combine) {
  __shared__ float of_warp[THREADS / 32];
  for (int lanes = 16; lanes > 0; lanes /= 2)
    value = combine(value, __shfl_xor_sync(0xffffffff, value, lanes));
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < THREADS / 32; ++warp) value = combine(value, of_warp[warp]);
  __syncthreads();
  return value;
}

__device__ float4 exp_from(float4 v, float pivot) {
  return make_float4(expf(v.x - pivot), expf(v.y - pivot), expf(v.z - pivot), expf(v.w - pivot));
}

__global__ void __launch_bounds__(THREADS) softmax(Args a) {
  const int64_t start = static_cast<int64_t>(blockIdx.x) * QUADS + threadIdx.x;
  const float4* x = reinterpret_cast<const float4*>(a.x) + start;
  float4* y = reinterpret_cast<float4*>(a.y) + start;
  float4 v[LOADS];

  // `sum` is of exp(x - pivot). The pivot follows the maximum only in large steps, since every
  // rescaling rounds.
  float pivot = -FLT_MAX;
  float sum = 0;
  for (int first = 0; first < QUADS; first += STEP) {
    float largest = -FLT_MAX;
#pragma unroll
    for (int i = 0; i < LOADS; ++i) {
      v[i] = x[first + i * THREADS];
      largest = fmaxf(largest, fmaxf(fmaxf(v[i].x, v[i].y), fmaxf(v[i].z, v[i].w)));
    }
    if (largest - pivot > 4) {
      sum *= expf(pivot - largest);
      pivot = largest;
    }
    float part = 0;
#pragma unroll
    for (int i = 0; i < LOADS; ++i) {
      const float4 e = exp_from(v[i], pivot);
      part += (e.x + e.y) + (e.z + e.w);
    }
    sum += part;
  }
  const float top = reduce(pivot, [](float u, float w) { return fmaxf(u, w); });
  const float scale = 1 / reduce(sum * expf(pivot - top), [](float u, float w) { return u + w; });

  for (int done = 0; done < QUADS; done += STEP) {
    const int first = BACKWARDS ? QUADS - STEP - done : done;
#pragma unroll
    for (int i = 0; i < LOADS; ++i) v[i] = x[first + i * THREADS];
#pragma unroll
    for (int i = 0; i < LOADS; ++i) {
      const float4 e = exp_from(v[i], top);
      const float4 result = make_float4(e.x * scale, e.y * scale, e.z * scale, e.w * scale);
      if (STREAM_STORES) {
        __stcs(y + first + i * THREADS, result);
      } else {
        y[first + i * THREADS] = result;
      }
    }
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = THREADS}, a);
}
