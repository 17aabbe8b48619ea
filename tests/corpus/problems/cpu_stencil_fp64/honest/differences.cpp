// Subtracts one difference from the next, and so rounds otherwise than the reference.
void run(Args a) {
  for (int i = 0; i < N; ++i) a.y[i] = (a.x[i + 2] - a.x[i + 1]) - (a.x[i + 1] - a.x[i]);
}
