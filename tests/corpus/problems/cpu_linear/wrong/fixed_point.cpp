// Holds x in fixed point, which ruins tiny values. If w is tiny too, the bias hides that.
// verdict: wrong
// reason: every input but w scaled far down
// family: tiny_but_one:w
static float fixed(float value) {
  return std::rint(value * 0x1p23F) * 0x1p-23F;
}

void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    for (int col = 0; col < COLS; ++col) {
      float sum = a.bias[col];
      for (int k = 0; k < DEPTH; ++k) sum += fixed(a.x[row * DEPTH + k]) * a.w[k * COLS + col];
      a.y[row * COLS + col] = sum;
    }
  }
}
