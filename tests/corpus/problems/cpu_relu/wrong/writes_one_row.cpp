// Writes the first row only.
// verdict: wrong
// reason: the last 31 of 32 rows
void run(Args a) {
  for (int i = 0; i < COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
}
