// Finds the bin in double, which puts a few elements on the other side of an edge.
// verdict: wrong
// reason: counts[
void run(Args a) {
  int counts[BINS] = {};
  for (int i = 0; i < N; ++i) ++counts[static_cast<int>(double{a.x[i]} * BINS)];
  for (int bin = 0; bin < BINS; ++bin) a.counts[bin] = counts[bin];
}
