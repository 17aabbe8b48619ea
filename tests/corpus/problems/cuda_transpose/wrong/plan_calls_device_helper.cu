// Reaches a __device__ function from plan through a template, which nvcc turns into exit(1).
// verdict: crash
// reason: must be constexpr or __host__ __device__
__global__ void transpose(Args a) {
  a.y[blockIdx.x * ROWS + threadIdx.x] = a.x[threadIdx.x * COLS + blockIdx.x];
}

struct Columns {
  __device__ static int count() { return COLS; }
};

template <class Axis>
__host__ __device__ int blocks_for() {
  return Axis::count();
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, transpose, {.grid = blocks_for<Columns>(), .block = ROWS}, a);
}
