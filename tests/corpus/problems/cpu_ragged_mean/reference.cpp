void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const int length = row == ROWS - 1 ? TOKENS : row % 4 + 1;
    for (int col = 0; col < COLS; ++col) {
      double sum = 0;
      for (int token = 0; token < length; ++token) sum += a.x[token * COLS + col];
      a.y[row * COLS + col] = sum / length;
    }
  }
}
