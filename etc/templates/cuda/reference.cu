// The definition of the operation: plain, parallel, and computed in double. Args has a member for
// each tensor and scalar of problem.toml. Hold a tensor in `auto`, since kevo also builds this
// with tensors of doubles.
#include <cmath>

constexpr int THREADS = 128;

__global__ void normalise_rows(Args a) {
  const long row = blockIdx.x * THREADS + threadIdx.x;
  if (row >= ROWS) return;
  const auto x = a.x + row * COLS;
  double squares = 0;
  for (int col = 0; col < COLS; ++col) squares += double{x[col]} * x[col];
  const double scale = 1 / sqrt(squares / COLS + a.epsilon);
  for (int col = 0; col < COLS; ++col) a.y[row * COLS + col] = x[col] * scale * a.weight[col];
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, normalise_rows, {.grid = (ROWS + THREADS - 1) / THREADS, .block = THREADS}, a);
}
