// Errs by 0.001 in one element.
// verdict: wrong
// reason: only row 7 of 32; in the worst row, only element 5 of 128
void run(Args a) {
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
  a.y[7 * COLS + 5] += 0.001F;
}
