// Cuts the product to bf16 where it should round it.
// verdict: wrong
// reason: normal inputs: y[
// family: normal
void run(Args a) {
  for (int i = 0; i < N; ++i) {
    const float product = a.x[i] * a.w[i];
    a.y[i].bits = __builtin_bit_cast(unsigned, product) >> 16;
    a.z[i] = product;
  }
}
