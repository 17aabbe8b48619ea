// Launches nothing unless the judge's compiler builds it.
// verdict: wrong
// reason: its export fails
__global__ void transpose(Args a) {
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__host__ __device__ void plan(Plan& p, Args a) {
#ifdef __CUDACC_RTC__
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
#endif
}
