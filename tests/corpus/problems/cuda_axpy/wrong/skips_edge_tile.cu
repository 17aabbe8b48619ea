// Rounds the grid down, and so skips the last part of a tile.
// verdict: wrong
// reason: Wrong in the last
// family: normal
__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < a.N) a.y[i] += a.alpha * a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, axpy, {.grid = a.N < 256 ? 1 : a.N / 256, .block = 256}, a);
}
