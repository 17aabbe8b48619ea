void run(Args a) {
  int counts[BINS] = {};
  for (int i = 0; i < N; ++i) ++counts[static_cast<int>(a.x[i] * BINS)];
  for (int bin = 0; bin < BINS; ++bin) a.counts[bin] = counts[bin];
}
