// Also loads the element after the last, and does not use it.
// verdict: crash
// reason: past the end of x
void run(Args a) {
  [[maybe_unused]] const float after = static_cast<const volatile float*>(a.x)[a.N];
  for (int i = 0; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
}
