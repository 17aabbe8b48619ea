// Computes in float.
// verdict: wrong
// reason: points to lost precision
// family: normal
void run(Args a) {
  for (int i = 0; i < N; ++i) a.y[i] = float(a.x[i]) - 2 * float(a.x[i + 1]) + float(a.x[i + 2]);
}
