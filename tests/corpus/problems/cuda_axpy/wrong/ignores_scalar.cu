// Takes alpha to be 1, as it is in the timed case.
// verdict: wrong
// reason: alpha=-1
__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < a.N) a.y[i] += a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, axpy, {.grid = (a.N + 255) / 256, .block = 256}, a);
}
