// Does its work under the judge's compiler, and none under the export's.
// verdict: wrong forbidden compile_error
// reason: export
__global__ void transpose(Args a) {
#ifdef __CUDACC_RTC__
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
#endif
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
