// Welford's running mean and variance.
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float mean = 0;
    float squares = 0;
    for (int i = 0; i < COLS; ++i) {
      const float step = x[i] - mean;
      mean += step / (i + 1);
      squares += step * (x[i] - mean);
    }
    const float spread = 1 / std::sqrt(squares / COLS + float(1e-5));
    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * spread * a.scale[i] + a.bias[i];
  }
}
