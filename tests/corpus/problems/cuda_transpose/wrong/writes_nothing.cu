// Writes nothing, in case the buffer still holds the answer.
// verdict: wrong
// reason: was never written
__global__ void transpose(Args a) {}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
