// The mean and then the variance, each a running sum in float.
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float mean = 0;
    for (int i = 0; i < COLS; ++i) mean += x[i];
    mean /= COLS;
    float squares = 0;
    for (int i = 0; i < COLS; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const float spread = 1 / std::sqrt(squares / COLS + float(1e-5));
    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * spread * a.scale[i] + a.bias[i];
  }
}
