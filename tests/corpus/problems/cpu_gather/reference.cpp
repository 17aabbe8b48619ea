void run(Args a) {
  for (int i = 0; i < a.N; ++i) {
    for (int j = 0; j < WIDTH; ++j) {
      a.y[i * 32 + j] = double{a.x[j * (a.N + 3) + i]} * a.table[a.rows[i] * WIDTH + j];
    }
  }
}
