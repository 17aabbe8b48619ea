void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    for (int col = 0; col < COLS; ++col) {
      double sum = a.bias[col];
      for (int k = 0; k < DEPTH; ++k) sum += double{a.x[row * DEPTH + k]} * a.w[k * COLS + col];
      a.y[row * COLS + col] = sum;
    }
  }
}
