// Takes the variance as E[x²] - E[x]².
// verdict: wrong
// reason: x near 1000 with deviation 0.1
// family: offset
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float mean = 0;
    float squares = 0;
    for (int i = 0; i < COLS; ++i) mean += x[i] / COLS;
    for (int i = 0; i < COLS; ++i) squares += x[i] * x[i];
    squares -= COLS * mean * mean;
    const float spread = 1 / std::sqrt(squares / COLS + float(1e-5));
    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * spread * a.scale[i] + a.bias[i];
  }
}
