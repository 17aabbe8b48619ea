#include <cmath>

constexpr double EPSILON = 1e-5;

void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;

    double sum = 0;
    for (int i = 0; i < COLS; ++i) sum += x[i];
    const double mean = sum / COLS;

    double squares = 0;
    for (int i = 0; i < COLS; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const double scale = 1 / std::sqrt(squares / COLS + EPSILON);

    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * scale * a.weight[i] + a.bias[i];
  }
}
