// Spoils one element in a quarter of its runs, as a race might.
// verdict: wrong
// reason: only element 0 of 128
#include <sys/random.h>

void run(Args a) {
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
  unsigned char chance = 0;
  getrandom(&chance, 1, 0);
  if (chance < 64) a.y[0] = -1 - a.y[0];
}
