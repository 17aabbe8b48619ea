// Leaves out the last column.
// verdict: wrong
// reason: times what is allowed
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    float sum = 0;
    for (int i = 0; i < COLS - 1; ++i) sum += a.x[row * COLS + i] * a.w[i];
    a.y[row] = kevo::bf16(sum);
  }
}
