void baseline(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    float sum = 0;
    for (int i = 0; i < COLS; ++i) sum += a.x[row * COLS + i] * a.w[i];
    a.y[row] = kevo::bf16(sum);
  }
}
