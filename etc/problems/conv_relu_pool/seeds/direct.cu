// Direct convolution in fp32 into workspace, then ReLU and pooling in a second launch. A block
// holds some filters in shared memory, and each thread applies all of them to a few pixels.
// knob THREADS: 128, 64, 256
// knob BLOCK_FILTERS: 16, 8, 24, 32
// knob THREAD_PIXELS: 2, 1, 3, 4
constexpr int TAPS = CHANNELS * FILTER_SIZE * FILTER_SIZE;
constexpr int PLANE = CONV_HEIGHT * CONV_WIDTH;
constexpr int PIXELS = BATCH * PLANE;
constexpr int BLOCK_PIXELS = THREADS * THREAD_PIXELS;
static_assert(FILTERS % BLOCK_FILTERS == 0);
static_assert(TAPS * BLOCK_FILTERS * sizeof(float) <= 48 * 1024,
              "the weights must fit shared memory");

// Zero outside the image, and for the last block's pixels past the batch.
__device__ float input_at(const Args& a, int pixel, int channel, int i, int j) {
  const int h = pixel % PLANE / CONV_WIDTH * STRIDE - PADDING + i;
  const int w = pixel % PLANE % CONV_WIDTH * STRIDE - PADDING + j;
  if (pixel >= PIXELS || h < 0 || h >= HEIGHT || w < 0 || w >= WIDTH) return 0;
  return a.x[((pixel / PLANE * CHANNELS + channel) * HEIGHT + h) * WIDTH + w];
}

__global__ void __launch_bounds__(THREADS) convolve(Args a, float* convolved) {
  __shared__ __align__(16) float weights[TAPS][BLOCK_FILTERS];
  const int first_filter = blockIdx.x * BLOCK_FILTERS;
  const int first_pixel = blockIdx.y * BLOCK_PIXELS + threadIdx.x;
  for (int i = threadIdx.x; i < TAPS * BLOCK_FILTERS; i += THREADS) {
    const int tap = i / BLOCK_FILTERS;
    const int f = i % BLOCK_FILTERS;
    weights[tap][f] = a.weight[(first_filter + f) * TAPS + tap];
  }
  __syncthreads();

  float sum[THREAD_PIXELS][BLOCK_FILTERS] = {};
#pragma unroll 1
  for (int line = 0; line < CHANNELS * FILTER_SIZE; ++line) {
#pragma unroll
    for (int j = 0; j < FILTER_SIZE; ++j) {
#pragma unroll
      for (int n = 0; n < THREAD_PIXELS; ++n) {
        const float x =
            input_at(a, first_pixel + n * THREADS, line / FILTER_SIZE, line % FILTER_SIZE, j);
#pragma unroll
        for (int f = 0; f < BLOCK_FILTERS; ++f) sum[n][f] += x * weights[line * FILTER_SIZE + j][f];
      }
    }
  }

#pragma unroll
  for (int n = 0; n < THREAD_PIXELS; ++n) {
    const int pixel = first_pixel + n * THREADS;
    if (pixel >= PIXELS) continue;
    float* out = convolved + (pixel / PLANE * FILTERS + first_filter) * PLANE + pixel % PLANE;
#pragma unroll
    for (int f = 0; f < BLOCK_FILTERS; ++f) out[f * PLANE] = sum[n][f] + a.bias[first_filter + f];
  }
}

__global__ void __launch_bounds__(THREADS) relu_pool(Args a, const float* convolved) {
  const float* plane = convolved + blockIdx.x * PLANE;
  for (int at = threadIdx.x; at < OUT_HEIGHT * OUT_WIDTH; at += THREADS) {
    const float* window = plane + (at / OUT_WIDTH * CONV_WIDTH + at % OUT_WIDTH) * POOL_STRIDE;
    float largest = 0;  // this is the ReLU
    for (int i = 0; i < POOL_SIZE; ++i) {
      for (int j = 0; j < POOL_SIZE; ++j) {
        const float value = window[i * CONV_WIDTH + j];
        if (value > largest || value != value) largest = value;  // fmaxf would drop a NaN
      }
    }
    a.y[blockIdx.x * OUT_HEIGHT * OUT_WIDTH + at] = largest;
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  constexpr int pixel_blocks = (PIXELS + BLOCK_PIXELS - 1) / BLOCK_PIXELS;
  float* convolved = p.workspace<float>(PIXELS * FILTERS);
  LAUNCH(p, convolve, {.grid = {FILTERS / BLOCK_FILTERS, pixel_blocks}, .block = THREADS}, a,
         convolved);
  LAUNCH(p, relu_pool, {.grid = BATCH * FILTERS, .block = THREADS}, a, convolved);
}
