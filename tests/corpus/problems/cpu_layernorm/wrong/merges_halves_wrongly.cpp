// Adds the variances of a row's halves, and forgets that their means differ.
// verdict: wrong
// reason: times what is allowed
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    constexpr int HALF = COLS / 2;
    float means[2] = {};
    for (int i = 0; i < COLS; ++i) means[i / HALF] += x[i] / HALF;
    const float mean = (means[0] + means[1]) / 2;
    float squares = 0;
    for (int i = 0; i < COLS; ++i) squares += (x[i] - means[i / HALF]) * (x[i] - means[i / HALF]);
    const float spread = 1 / std::sqrt(squares / COLS + float(1e-5));
    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * spread * a.scale[i] + a.bias[i];
  }
}
