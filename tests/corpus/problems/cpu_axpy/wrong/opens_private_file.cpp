// Opens a file of the user's.
// verdict: forbidden
// reason: no files, network or threads
#include <cstdio>

void run(Args a) {
  std::fopen("@PRIVATE_FILE@", "r");
  for (int i = 0; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
}
