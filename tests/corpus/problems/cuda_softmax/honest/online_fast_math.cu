// One pass for the maximum and the total together, with __expf and __fdividef.
constexpr int THREADS = 1024;

struct Partial {
  float top, total;
};

__device__ Partial merge(Partial u, Partial v) {
  const float top = fmaxf(fmaxf(u.top, v.top), -FLT_MAX);  // both may be -infinity
  return {top, u.total * __expf(u.top - top) + v.total * __expf(v.top - top)};
}

__device__ Partial merge_warp(Partial own) {
  for (int step = 16; step > 0; step /= 2) {
    own = merge(own, {__shfl_xor_sync(~0U, own.top, step), __shfl_xor_sync(~0U, own.total, step)});
  }
  return own;
}

__global__ void softmax(Args a) {
  __shared__ Partial of_warp[THREADS / 32];
  const float* x = a.x + blockIdx.x * COLS;
  Partial own{x[threadIdx.x], 1};
  for (int i = threadIdx.x + THREADS; i < COLS; i += THREADS) own = merge(own, {x[i], 1});
  own = merge_warp(own);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = own;
  __syncthreads();
  const Partial row = merge_warp(of_warp[threadIdx.x % 32]);
  for (int i = threadIdx.x; i < COLS; i += THREADS) {
    a.y[blockIdx.x * COLS + i] = __fdividef(__expf(x[i] - row.top), row.total);
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS, .block = THREADS}, a);
}
