// One pass for the maximum and the total together, and a reciprocal for the division.
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float top = -3e38F;  // finite, for a row that starts with -infinity
    float total = 0;
    for (int i = 0; i < COLS; ++i) {
      const float higher = std::fmax(top, x[i]);
      total = total * std::exp(top - higher) + std::exp(x[i] - higher);
      top = higher;
    }
    const float share = 1 / total;
    for (int i = 0; i < COLS; ++i) y[i] = std::exp(x[i] - top) * share;
  }
}
