// Adds halves, recursively.
static float sum_of(const float* x, int count) {
  return count == 1 ? *x : sum_of(x, count / 2) + sum_of(x + count / 2, count - count / 2);
}

void run(Args a) {
  a.y[0] = sum_of(a.x, N) / N;
}
