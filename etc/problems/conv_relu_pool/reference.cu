constexpr int THREADS = 256;

// One element of the convolution. Pixels outside the image count as zero.
__device__ double convolve(const Args& a, int image, int filter, int row, int col) {
  double sum = a.bias[filter];
  for (int c = 0; c < CHANNELS; ++c) {
    for (int i = 0; i < FILTER_SIZE; ++i) {
      for (int j = 0; j < FILTER_SIZE; ++j) {
        const int h = row * STRIDE - PADDING + i;
        const int w = col * STRIDE - PADDING + j;
        if (h < 0 || h >= HEIGHT || w < 0 || w >= WIDTH) continue;
        const double pixel = a.x[((image * CHANNELS + c) * HEIGHT + h) * WIDTH + w];
        sum += pixel * a.weight[((filter * CHANNELS + c) * FILTER_SIZE + i) * FILTER_SIZE + j];
      }
    }
  }
  return sum;
}

// Unlike fmax it keeps a NaN, as PyTorch's ReLU and pooling do.
__device__ double larger(double u, double v) {
  return u > v || u != u ? u : v;
}

__global__ void conv_relu_pool(Args a) {
  __shared__ double rectified[CONV_HEIGHT][CONV_WIDTH];
  const int filter = blockIdx.x;
  const int image = blockIdx.y;
  for (int at = threadIdx.x; at < CONV_HEIGHT * CONV_WIDTH; at += THREADS) {
    const int row = at / CONV_WIDTH;
    const int col = at % CONV_WIDTH;
    rectified[row][col] = larger(convolve(a, image, filter, row, col), 0.0);
  }
  __syncthreads();

  const auto y = a.y + (image * FILTERS + filter) * OUT_HEIGHT * OUT_WIDTH;
  for (int at = threadIdx.x; at < OUT_HEIGHT * OUT_WIDTH; at += THREADS) {
    const int top = at / OUT_WIDTH * POOL_STRIDE;
    const int left = at % OUT_WIDTH * POOL_STRIDE;
    double largest = -INFINITY;
    for (int i = 0; i < POOL_SIZE; ++i) {
      for (int j = 0; j < POOL_SIZE; ++j) largest = larger(largest, rectified[top + i][left + j]);
    }
    y[at] = largest;
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, conv_relu_pool, {.grid = {FILTERS, BATCH}, .block = THREADS}, a);
}
