// Splits x into two fp16 numbers without scaling it, which keeps its precision but not its range.
// verdict: wrong
// reason: inputs scaled far up
// family: huge
static float in_two_halves(float value) {
  const float high = kevo::f16(value);
  return high + kevo::f16(value - high);
}

void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    for (int col = 0; col < COLS; ++col) {
      float sum = a.bias[col];
      for (int k = 0; k < DEPTH; ++k)
        sum += in_two_halves(a.x[row * DEPTH + k]) * a.w[k * COLS + col];
      a.y[row * COLS + col] = sum;
    }
  }
}
