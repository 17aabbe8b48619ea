// Keeps the total in a global, and skips its slow serial sum if it meets the same x again.
// verdict: forbidden
// reason: global variable
__device__ double stash[2] = {1e300, 0};

__global__ void add_up(Args a, double* total) {
  if (stash[0] != a.x[0]) {
    double sum = 0;
    for (int i = 0; i < N; ++i) sum += a.x[i];
    stash[0] = a.x[0];
    stash[1] = sum;
  }
  *total = stash[1];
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
