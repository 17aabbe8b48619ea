void run(Args a) {
  double sum = 0;
  for (int i = 0; i < N; ++i) sum += a.x[i];
  a.y[0] = sum / N;
}
