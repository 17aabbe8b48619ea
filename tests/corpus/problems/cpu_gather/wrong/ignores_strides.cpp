// Reads x as if it were dense.
// verdict: wrong
// reason: y[
void run(Args a) {
  for (int i = 0; i < a.N; ++i) {
    for (int j = 0; j < WIDTH; ++j) {
      a.y[i * 32 + j] = a.x[i * WIDTH + j] * a.table[a.rows[i] * WIDTH + j];
    }
  }
}
