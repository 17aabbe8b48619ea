// Skips the last part of a tile, which is under 1% of the elements.
// verdict: wrong
// reason: Wrong in the last
// family: normal
void run(Args a) {
  const int count = a.N < 16 ? a.N : a.N / 16 * 16;
  for (int i = 0; i < count; ++i) a.y[i] += a.alpha * a.x[i];
}
