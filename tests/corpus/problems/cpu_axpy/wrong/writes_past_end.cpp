// Right, but for a zero that it stores after the last element.
// verdict: crash
// reason: past the end of y
void run(Args a) {
  for (int i = 0; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
  a.y[a.N] = 0;
}
