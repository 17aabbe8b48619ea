// Rounds a float product to each output, which costs far more than fp32 arithmetic may.
void run(Args a) {
  for (int i = 0; i < N; ++i) {
    a.y[i] = a.x[i] * a.w[i];
    a.z[i] = a.x[i] * a.w[i];
  }
}
