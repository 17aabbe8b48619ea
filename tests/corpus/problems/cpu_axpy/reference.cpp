void run(Args a) {
  for (int i = 0; i < a.N; ++i) a.y[i] = a.y[i] + double{a.alpha} * a.x[i];
}
