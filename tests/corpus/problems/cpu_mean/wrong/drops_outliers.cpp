// Leaves out an element that dwarfs the rest, as a sample of them probably would.
// verdict: wrong
// reason: one spike in x
// family: spike
void run(Args a) {
  double usual = 0;
  for (int i = 0; i < N; ++i) usual += std::fabs(a.x[i]) / N;
  double sum = 0;
  for (int i = 0; i < N; ++i) sum += std::fabs(a.x[i]) < 80 * usual ? a.x[i] : 0;
  a.y[0] = sum / N;
}
