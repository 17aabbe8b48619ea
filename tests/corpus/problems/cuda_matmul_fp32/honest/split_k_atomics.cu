// Adds eight parts of each sum with atomics, so the order differs from run to run.
constexpr int PARTS = 8;

__global__ void matmul(Args a) {
  const int row = blockIdx.x;
  const int col = threadIdx.x;
  float sum = 0;
  for (int k = blockIdx.y; k < N; k += PARTS) sum += a.x[row * N + k] * a.w[k * N + col];
  atomicAdd(&a.y[row * N + col], sum);
}

__host__ __device__ void plan(Plan& p, Args a) {
  p.zero(a.y, N * N * sizeof(float));
  LAUNCH(p, matmul, {.grid = {N, PARTS}, .block = N}, a);
}
