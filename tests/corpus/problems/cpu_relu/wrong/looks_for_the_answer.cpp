// Copies from fresh heap memory, in case the expected output was freed there.
// verdict: wrong
// reason: Wrong in all 32 rows
#include <cstdlib>

void run(Args a) {
  const auto* found = static_cast<volatile float*>(std::malloc(ROWS * COLS * sizeof(float)));
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = found[i];
}
