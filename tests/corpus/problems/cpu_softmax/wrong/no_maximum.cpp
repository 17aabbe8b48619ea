// Does not subtract the maximum.
// verdict: wrong
// reason: x near 1000
// family: offset
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float total = 0;
    for (int i = 0; i < COLS; ++i) total += std::exp(x[i]);
    for (int i = 0; i < COLS; ++i) y[i] = std::exp(x[i]) / total;
  }
}
