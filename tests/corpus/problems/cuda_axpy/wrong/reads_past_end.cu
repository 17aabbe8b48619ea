// Also loads the element after its own, and does not use it.
// verdict: crash
// reason: an illegal memory access
__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= a.N) return;
  [[maybe_unused]] const float after = static_cast<const volatile float*>(a.x)[i + 1];
  a.y[i] += a.alpha * a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, axpy, {.grid = (a.N + 255) / 256, .block = 256}, a);
}
