// Keeps a value on the device's heap, which would outlast the run.
// verdict: forbidden
// reason: it calls malloc
__device__ float* kept;

__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i == 0) kept = static_cast<float*>(malloc(sizeof(float)));
  if (i < a.N) a.y[i] += a.alpha * a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, axpy, {.grid = (a.N + 255) / 256, .block = 256}, a);
}
