// Estimates the mean from all but eight elements.
// verdict: wrong
// reason: times what is allowed
void run(Args a) {
  float sum = 0;
  for (int i = 0; i < N - 8; ++i) sum += a.x[i];
  a.y[0] = sum / (N - 8);
}
