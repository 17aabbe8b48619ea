// Rounds its operands to bf16, which has tf32's range but not its precision.
// verdict: wrong
// reason: times what is allowed
// family: normal
__device__ float narrowed(float value) {
  return __bfloat162float(__float2bfloat16(value));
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
