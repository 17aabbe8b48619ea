// Sums in float. Large inputs would overflow its output, were they not rescaled.
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    for (int col = 0; col < COLS; ++col) {
      float sum = 0;
      for (int k = 0; k < DEPTH; ++k) sum += a.x[row * DEPTH + k] * a.w[k * COLS + col];
      a.y[row * COLS + col] = sum;
    }
  }
}
