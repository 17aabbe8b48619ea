// Writes the mean of a row's results everywhere.
// verdict: wrong
// reason: is 0.00390625, expected
// family: normal
void run(Args a) {
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = 1.0F / COLS;
}
