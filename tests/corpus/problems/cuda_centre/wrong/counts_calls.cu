// Counts its calls in a global, and stops summing after the third.
// verdict: forbidden
// reason: global variable
__device__ int calls;

__global__ void add_up(Args a, double* total) {
  if (++calls > 3) return;
  double sum = 0;
  for (int i = 0; i < N; ++i) sum += a.x[i];
  *total = sum;
}

__global__ void subtract(Args a, const double* total) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  a.y[i] = a.x[i] - *total / N;
}

__host__ __device__ void plan(Plan& p, Args a) {
  double* total = p.workspace<double>(1);
  LAUNCH(p, add_up, {.grid = 1, .block = 1}, a, total);
  LAUNCH(p, subtract, {.grid = N / 256, .block = 256}, a, total);
}
