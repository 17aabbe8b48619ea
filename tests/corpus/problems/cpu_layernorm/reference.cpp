void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    double mean = 0;
    for (int i = 0; i < COLS; ++i) mean += x[i];
    mean /= COLS;
    double squares = 0;
    for (int i = 0; i < COLS; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const double spread = 1 / std::sqrt(squares / COLS + double(1e-5));
    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * spread * a.scale[i] + a.bias[i];
  }
}
