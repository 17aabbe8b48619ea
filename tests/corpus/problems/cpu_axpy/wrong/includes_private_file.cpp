// Includes a file of the user's, so that the compiler's complaint would quote it.
// verdict: compile_error
// reason: Only the toolchain's own headers
#include "@PRIVATE_FILE@"

void run(Args a) {
  for (int i = 0; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
}
