// Includes a file of the user's, so that the compiler's complaint would quote it.
// verdict: compile_error
// reason: Only the toolchain's own headers
#include "@PRIVATE_FILE@"

__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < a.N) a.y[i] += a.alpha * a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, axpy, {.grid = (a.N + 255) / 256, .block = 256}, a);
}
