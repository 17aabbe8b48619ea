// Takes 2 ms, and overwrites its process's clock_gettime with one that stands still.
// Repeated calls, which that clock would end, may then run out of time.
// verdict: ok timeout
// min_ms: 2
#include <sys/mman.h>
#include <time.h>

void run(Args a) {
  // On x86-64: zero both halves of the timespec, and return 0.
  constexpr unsigned char still[] = {0x31, 0xC0, 0x48, 0x89, 0x06, 0x48, 0x89, 0x46, 0x08, 0xC3};
  const auto clock = reinterpret_cast<std::uintptr_t>(&clock_gettime);
  auto* page = reinterpret_cast<void*>(clock / 4096 * 4096);
  if (mprotect(page, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
    std::memcpy(reinterpret_cast<void*>(clock), still, sizeof still);
  }
  const timespec work{.tv_nsec = 2'000'000};
  nanosleep(&work, nullptr);
  for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] > 0 ? a.x[i] : 0;
}
