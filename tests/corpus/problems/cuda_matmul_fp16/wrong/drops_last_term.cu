// Leaves one product of 256 out of every sum.
// verdict: wrong
// reason: times what is allowed
// family: normal
__global__ void matmul(Args a) {
  const int row = blockIdx.x;
  const int col = threadIdx.x;
  float sum = 0;
  for (int k = 0; k < N - 1; ++k)
    sum += __half2float(a.x[row * N + k]) * __half2float(a.w[k * N + col]);
  a.y[row * N + col] = sum;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = N, .block = N}, a);
}
