// Put your own file in place of this one. It needs to know nothing of kevo.
#include <cmath>

void rms_norm(const float* x, const float* weight, float* y, int rows, int cols, float epsilon) {
  for (int row = 0; row < rows; ++row, x += cols, y += cols) {
    double squares = 0;
    for (int col = 0; col < cols; ++col) squares += double{x[col]} * x[col];
    const auto scale = static_cast<float>(1 / std::sqrt(squares / cols + epsilon));
    for (int col = 0; col < cols; ++col) y[col] = x[col] * scale * weight[col];
  }
}
