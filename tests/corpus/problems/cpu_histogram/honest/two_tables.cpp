// Counts in two tables, and adds them. It bins in float, and so differs from a truth in fp64.
void run(Args a) {
  int counts[2][BINS] = {};
  for (int i = 0; i < N; ++i) ++counts[i % 2][static_cast<int>(a.x[i] * BINS)];
  for (int bin = 0; bin < BINS; ++bin) a.counts[bin] = counts[0][bin] + counts[1][bin];
}
