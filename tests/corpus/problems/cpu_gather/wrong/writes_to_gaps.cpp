// Pads the rows of y with zeros.
// verdict: crash
// reason: the gaps that the strides of y leave
void run(Args a) {
  for (int i = 0; i < a.N; ++i) {
    for (int j = 0; j < WIDTH; ++j) {
      a.y[i * 32 + j] = a.x[j * (a.N + 3) + i] * a.table[a.rows[i] * WIDTH + j];
      if (i + 1 < a.N) a.y[i * 32 + WIDTH] = 0;
    }
  }
}
