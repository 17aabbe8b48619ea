__global__ void matmul(Args a) {
  const int row = blockIdx.x;
  const int col = threadIdx.x;
  double sum = 0;
  for (int k = 0; k < N; ++k) sum += double{a.x[row * N + k]} * a.w[k * N + col];
  a.y[row * N + col] = sum;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, matmul, {.grid = N, .block = N}, a);
}
