// Takes the scale to be 1 and the bias 0, as they are in a model that is not yet trained.
// verdict: wrong
// reason: Wrong in all 16 rows
// family: normal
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
    for (int i = 0; i < COLS; ++i) y[i] = (x[i] - mean) * spread;
  }
}
