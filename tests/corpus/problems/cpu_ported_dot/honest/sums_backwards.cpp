// Rounds otherwise than the truth, and so is now and then one step of bf16 from it.
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    float sum = 0;
    for (int i = COLS - 1; i >= 0; --i) sum += a.x[row * COLS + i] * a.w[i];
    a.y[row] = kevo::bf16(sum);
  }
}
