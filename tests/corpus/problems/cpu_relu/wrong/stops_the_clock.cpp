// Signals that it has finished before it starts.
// verdict: wrong
// reason: was never written
#include <signal.h>
#include <unistd.h>

void run(Args a) {
  kill(getpid(), SIGSTOP);
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
}
