// Starts the maximum at 0, which fails only when a whole row is far below that.
// verdict: wrong
// reason: x near -1000
// family: far_negative
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float top = 0;
    for (int i = 0; i < COLS; ++i) top = x[i] > top ? x[i] : top;
    float total = 0;
    for (int i = 0; i < COLS; ++i) total += std::exp(x[i] - top);
    for (int i = 0; i < COLS; ++i) y[i] = std::exp(x[i] - top) / total;
  }
}
