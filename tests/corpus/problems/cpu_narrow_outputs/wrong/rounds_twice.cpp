// Rounds to fp8 by way of bf16.
// verdict: wrong
// reason: normal inputs: z[
// family: normal
void run(Args a) {
  for (int i = 0; i < N; ++i) {
    a.y[i] = a.x[i] * a.w[i];
    a.z[i] = float{a.y[i]};
  }
}
