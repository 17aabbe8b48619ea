// Waits a while where it needs a barrier. The results are right, almost always.
// verdict: wrong
// reason: racecheck found
// found_by: racecheck
__global__ void transpose(Args a) {
  __shared__ volatile int col;
  __syncthreads();
  if (threadIdx.x == 0) col = blockIdx.x;
  for (const long long start = clock64(); clock64() - start < 50000;) {
  }
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + col];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
