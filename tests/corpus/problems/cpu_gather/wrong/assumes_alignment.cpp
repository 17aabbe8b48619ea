// Right only if y is aligned to 16 bytes, and 4 are promised.
// verdict: crash
// reason: before y
void run(Args a) {
  for (int i = 0; i < a.N; ++i) {
    for (int j = 0; j < WIDTH; ++j) {
      float* y = reinterpret_cast<float*>(reinterpret_cast<uintptr_t>(a.y) / 16 * 16);
      y[i * 32 + j] = a.x[j * (a.N + 3) + i] * a.table[a.rows[i] * WIDTH + j];
    }
  }
}
