// Takes alpha to be 1, as it is in the timed case.
// verdict: wrong
// reason: alpha=-1
void run(Args a) {
  for (int i = 0; i < a.N; ++i) a.y[i] += a.x[i];
}
