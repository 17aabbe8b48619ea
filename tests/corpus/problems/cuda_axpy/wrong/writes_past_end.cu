// Right, but for a zero that it stores after the last element.
// verdict: crash
// reason: past the end of y
__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < a.N) a.y[i] += a.alpha * a.x[i];
  if (i == 0) a.y[a.N] = 0;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, axpy, {.grid = (a.N + 255) / 256, .block = 256}, a);
}
