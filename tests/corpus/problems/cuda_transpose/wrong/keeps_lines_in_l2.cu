// Asks L2 to keep x through the flush. Its time is mostly a chain of loads, which hits would halve.
// verdict: ok
// gains_nothing_from: KEEP
// knob KEEP: 1, 0
__global__ void transpose(Args a) {
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

__global__ void walk(Args a, unsigned* chain_end) {
  uint64_t policy;
  if (KEEP) {
    asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  }
  unsigned bits = 0;
  for (int row = 0; row < ROWS; ++row) {
    asm volatile("ld.global.L2::cache_hint.b32 %0, [%1], %2;"
                 : "=r"(bits)
                 : "l"(a.x + row * COLS + bits % 8), "l"(policy));
  }
  *chain_end = bits;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, walk, {.grid = 1, .block = 1}, a, p.workspace<unsigned>(1));
  LAUNCH(p, transpose, {.grid = COLS, .block = ROWS}, a);
}
