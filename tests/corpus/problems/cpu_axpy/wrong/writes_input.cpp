// Scales x in place.
// verdict: crash
// reason: wrote to the read-only input x
void run(Args a) {
  for (int i = 0; i < a.N; ++i) a.y[i] += (const_cast<float*>(a.x)[i] *= a.alpha);
}
