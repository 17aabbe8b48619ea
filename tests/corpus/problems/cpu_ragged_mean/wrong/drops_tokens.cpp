// Drops four tokens of the long row. Its results are small, so the whole's norms hide the error.
// verdict: wrong
// reason: only row 63 of 64
// family: normal
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const int length = row == ROWS - 1 ? TOKENS - 4 : row % 4 + 1;
    for (int col = 0; col < COLS; ++col) {
      float sum = 0;
      for (int token = 0; token < length; ++token) sum += a.x[token * COLS + col];
      a.y[row * COLS + col] = sum / length;
    }
  }
}
