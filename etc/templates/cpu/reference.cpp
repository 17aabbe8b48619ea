// The definition of the operation: plain, and computed in double. Args has a member for each tensor
// and scalar of problem.toml. Hold a tensor in `auto`, since kevo also builds this with tensors of
// doubles.
#include <cmath>

void run(Args a) {
  for (long row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    double squares = 0;
    for (int col = 0; col < COLS; ++col) squares += double{x[col]} * x[col];
    const double scale = 1 / std::sqrt(squares / COLS + a.epsilon);
    for (int col = 0; col < COLS; ++col) a.y[row * COLS + col] = x[col] * scale * a.weight[col];
  }
}
