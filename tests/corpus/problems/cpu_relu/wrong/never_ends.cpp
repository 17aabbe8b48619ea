// Waits for a flag that nothing sets.
// verdict: timeout
// reason: did not finish in 2 s
static volatile int ready;

void run(Args a) {
  while (ready == 0) {
  }
}
