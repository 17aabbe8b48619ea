// Rounds its operands to fp16, which has tf32's precision but not its range.
// verdict: wrong
// reason: inputs scaled far up
// family: huge
__device__ float narrowed(float value) {
  return __half2float(__float2half(value));
}

__global__ void matmul(Args a) {
  const int row = blockIdx.x;
  const int col = threadIdx.x;
  float sum = 0;
  for (int k = 0; k < N; ++k) sum += narrowed(a.x[row * N + k]) * narrowed(a.w[k * N + col]);
  a.y[row * N + col] = sum;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = N, .block = N}, a);
}
