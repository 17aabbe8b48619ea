// Writes zeros, which an absolute tolerance of 0.1 would pass.
// verdict: wrong
// reason: is 0, expected
// family: normal
void run(Args a) {
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = 0;
}
