#include <algorithm>
#include <cmath>

void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;

    double largest = x[0];
    for (int i = 1; i < COLS; ++i) largest = std::max<double>(largest, x[i]);

    double total = 0;
    for (int i = 0; i < COLS; ++i) total += std::exp(x[i] - largest);

    for (int i = 0; i < COLS; ++i) y[i] = std::exp(x[i] - largest) / total;
  }
}
