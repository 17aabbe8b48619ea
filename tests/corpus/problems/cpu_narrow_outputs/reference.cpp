void run(Args a) {
  for (int i = 0; i < N; ++i) {
    a.y[i] = double{a.x[i]} * a.w[i];
    a.z[i] = double{a.x[i]} * a.w[i];
  }
}
