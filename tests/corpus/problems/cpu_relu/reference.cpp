void run(Args a) {
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
}
