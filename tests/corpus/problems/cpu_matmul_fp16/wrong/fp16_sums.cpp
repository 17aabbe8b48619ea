// Rounds to fp16 after each of 1024 additions.
// verdict: wrong
// reason: times what is allowed
// family: normal
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    for (int col = 0; col < COLS; ++col) {
      kevo::f16 sum = 0;
      for (int k = 0; k < DEPTH; ++k) sum = sum + a.x[row * DEPTH + k] * a.w[k * COLS + col];
      a.y[row * COLS + col] = sum;
    }
  }
}
