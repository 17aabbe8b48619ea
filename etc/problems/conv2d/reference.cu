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

__global__ void conv2d(Args a) {
  const int filter = blockIdx.x;
  const int image = blockIdx.y;
  const auto y = a.y + (image * FILTERS + filter) * OUT_HEIGHT * OUT_WIDTH;
  for (int at = threadIdx.x; at < OUT_HEIGHT * OUT_WIDTH; at += THREADS) {
    y[at] = convolve(a, image, filter, at / OUT_WIDTH, at % OUT_WIDTH);
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, conv2d, {.grid = {FILTERS, BATCH}, .block = THREADS}, a);
}
