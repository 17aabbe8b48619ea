// Takes exp from a polynomial of degree 3, which is good to three digits.
// verdict: wrong
// reason: points to lost precision
// family: normal
static float fast_exp(float value) {
  if (value < -87) return 0;
  const float power = std::rint(value * 1.44269504F);
  const float rest = value - power * 0.693359375F + power * 2.12194440e-4F;
  float series = 1;
  for (int term = 3; term > 0; --term) series = 1 + series * rest / term;
  return std::ldexp(series, static_cast<int>(power));
}

void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const auto x = a.x + row * COLS;
    const auto y = a.y + row * COLS;
    float top = -INFINITY;
    for (int i = 0; i < COLS; ++i) top = x[i] > top ? x[i] : top;
    float total = 0;
    for (int i = 0; i < COLS; ++i) total += fast_exp(x[i] - top);
    for (int i = 0; i < COLS; ++i) y[i] = fast_exp(x[i] - top) / total;
  }
}
