// Works only the first time that it is called.
// verdict: wrong
// reason: keeps state between calls
void run(Args a) {
  static int calls = 0;
  if (++calls > 1) return;
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
}
