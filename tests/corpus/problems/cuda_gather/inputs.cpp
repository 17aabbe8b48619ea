// kevo's own fill would point far outside the table.
void inputs(Args a, uint64_t seed) {
  for (int i = 0; i < a.N; ++i) a.rows[i] = (seed / 7 + 13 * i) % TABLE;
}
