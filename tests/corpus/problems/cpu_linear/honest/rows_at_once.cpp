// Adds whole rows of w, from the last to the first, and the bias at the end.
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    float sums[COLS] = {};
    for (int k = DEPTH - 1; k >= 0; --k) {
      for (int col = 0; col < COLS; ++col) sums[col] += a.x[row * DEPTH + k] * a.w[k * COLS + col];
    }
    for (int col = 0; col < COLS; ++col) a.y[row * COLS + col] = sums[col] + a.bias[col];
  }
}
