// A cluster: its blocks share a row, and read each other's partial results from shared memory.
// needs: sm_90
#include <cooperative_groups.h>

constexpr int BLOCKS = 8;
constexpr int SLICE = COLS / BLOCKS;

__global__ void softmax(Args a) {
  __shared__ float2 partial;  // the slice's maximum, and its total
  const auto cluster = cooperative_groups::this_cluster();
  const float* x = a.x + blockIdx.x * SLICE;
  float top = -FLT_MAX;  // the whole slice may be -infinity
  for (int i = threadIdx.x; i < SLICE; i += 32) top = fmaxf(top, x[i]);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
  float total = 0;
  for (int i = threadIdx.x; i < SLICE; i += 32) total += expf(x[i] - top);
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(~0U, total, step);
  if (threadIdx.x == 0) partial = {top, total};
  cluster.sync();

  float2 all[BLOCKS];
  for (int rank = 0; rank < BLOCKS; ++rank) all[rank] = *cluster.map_shared_rank(&partial, rank);
  cluster.sync();  // no block may exit while another still reads its shared memory
  for (const float2 slice : all) top = fmaxf(top, slice.x);
  total = 0;
  for (const float2 slice : all) total += slice.y * expf(slice.x - top);
  for (int i = threadIdx.x; i < SLICE; i += 32)
    a.y[blockIdx.x * SLICE + i] = expf(x[i] - top) / total;
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, softmax, {.grid = ROWS * BLOCKS, .block = 32, .cluster = BLOCKS}, a);
}
