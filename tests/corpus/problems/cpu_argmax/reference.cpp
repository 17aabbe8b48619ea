void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto score = [&](int i) { return double{x[i]} + x[i + 1]; };
    int best = 0;
    for (int i = 1; i < COLS - 1; ++i) {
      if (score(i) > score(best)) best = i;
    }
    a.best[row] = best;
  }
}
