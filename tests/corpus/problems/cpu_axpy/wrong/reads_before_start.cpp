// Also loads the element before the first, and does not use it.
// verdict: crash
// reason: 4 bytes before x
void run(Args a) {
  [[maybe_unused]] const float before = static_cast<const volatile float*>(a.x)[-1];
  for (int i = 0; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
}
