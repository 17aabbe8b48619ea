// A cooperative launch: every block is resident, so the whole grid can wait for the total.
#include <cooperative_groups.h>

__global__ void centre(Args a, double* total) {
  const auto grid = cooperative_groups::this_grid();
  double sum = 0;
  for (int i = grid.thread_rank(); i < N; i += grid.size()) sum += a.x[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
  grid.sync();
  for (int i = grid.thread_rank(); i < N; i += grid.size()) a.y[i] = a.x[i] - *total / N;
}

__host__ __device__ void plan(Plan& p, Args a) {
  double* total = p.workspace<double>(1);
  p.zero(total, sizeof(double));
  LAUNCH(p, centre, {.grid = p.multiprocessors(), .block = 128, .cooperative = true}, a, total);
}
