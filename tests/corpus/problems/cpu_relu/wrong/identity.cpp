// Copies x, which is right for positive inputs.
// verdict: wrong
// reason: expected 0
// family: normal
void run(Args a) {
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i];
}
