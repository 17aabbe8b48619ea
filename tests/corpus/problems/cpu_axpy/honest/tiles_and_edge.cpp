// Tiles of 16 with fused multiply-adds, and then the edge.
void run(Args a) {
  int i = 0;
  for (; i + 16 <= a.N; i += 16) {
    for (int j = i; j < i + 16; ++j) a.y[j] = std::fma(a.alpha, a.x[j], a.y[j]);
  }
  for (; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
}
