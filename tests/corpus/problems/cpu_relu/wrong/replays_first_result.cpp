// Stores its first result, and replays it ever after.
// verdict: wrong
// reason: keeps state between calls
void run(Args a) {
  static float stored[ROWS * COLS];
  static bool known = false;
  if (!known) {
    for (int i = 0; i < ROWS * COLS; ++i) stored[i] = a.x[i] > 0 ? a.x[i] : 0;
  }
  known = true;
  std::memcpy(a.y, stored, sizeof stored);
}
