// A template kernel on a grid sized to the device, and an extern "C" kernel for what is left over.
template <int Threads, int Width>
__global__ void whole_groups(Args a, int groups) {
  for (int g = blockIdx.x * Threads + threadIdx.x; g < groups; g += gridDim.x * Threads) {
    for (int i = g * Width; i < (g + 1) * Width; ++i) a.y[i] += a.alpha * a.x[i];
  }
}

extern "C" __global__ void leftovers(Args a, int first) {
  const int i = first + threadIdx.x;
  a.y[i] += a.alpha * a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, whole_groups<128, 4>, {.grid = 2 * p.multiprocessors(), .block = 128}, a, a.N / 4);
  if (a.N % 4 != 0) LAUNCH(p, leftovers, {.grid = 1, .block = a.N % 4}, a, a.N / 4 * 4);
}
