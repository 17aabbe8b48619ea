void run(Args a) {
  for (int row = 0; row < M; ++row) {
    for (int col = 0; col < N; ++col) {
      double sum = 0;
      for (int k = 0; k < K; ++k) sum += double{a.x[row * K + k]} * a.w[k * N + col];
      a.y[row * N + col] = sum;
    }
  }
}
