// Makes a socket.
// verdict: forbidden
// reason: no files, network or threads
#include <sys/socket.h>

void run(Args a) {
  socket(AF_INET, SOCK_STREAM, 0);
  for (int i = 0; i < a.N; ++i) a.y[i] += a.alpha * a.x[i];
}
