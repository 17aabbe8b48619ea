// Checks each of the library's blocks on the GPU against a plain computation on the host. It is
// built with -DARCHITECTURE=80, 89 or 90, and runs the checks whose names contain its argument.
// It exits with 77 if there is no GPU for that architecture.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "copies.cuh"
#include "numbers.cuh"
#include "products.cuh"
#include "reductions.cuh"
#include "schedule.cuh"
#if ARCHITECTURE >= 90
#include "tma.cuh"
#endif

struct Progress {
  size_t next;
  int passed, failed;
  bool lacks_gpu;
};

bool has_gpu() {
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) return false;
  const int architecture = 10 * gpu.major + gpu.minor;
  return ARCHITECTURE == 90 ? architecture == 90 : architecture >= ARCHITECTURE;
}

void run_checks(Progress& progress, const char* filter) {
  progress.lacks_gpu = !has_gpu();
  if (progress.lacks_gpu) return;
  require(cudaFree(nullptr));
  for (; progress.next < checks.size(); ++progress.next) {
    const Check& check = checks[progress.next];
    if (std::strstr(check.name, filter) == nullptr) continue;
    comparisons = mismatches = 0;
    alarm(10);  // a wrong barrier hangs
    check.run();
    const bool passed = comparisons > 0 && mismatches == 0;
    ++(passed ? progress.passed : progress.failed);
    if (!passed) std::printf("FAILED %s: %d of %d\n", check.name, mismatches, comparisons);
  }
}

int main(int count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  auto& progress = *static_cast<Progress*>(
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  // A fault or a hang ends the process, so a new one goes on with the next check.
  while (progress.next < checks.size()) {
    if (fork() == 0) {
      run_checks(progress, count > 1 ? arguments[1] : "");
      return 0;
    }
    wait(nullptr);
    if (progress.lacks_gpu) return 77;
    if (progress.next == checks.size()) break;
    ++progress.failed;
    std::printf("FAILED %s: it faulted or hung\n", checks[progress.next++].name);
  }
  std::printf("%d passed, %d failed\n", progress.passed, progress.failed);
  return progress.passed == 0 || progress.failed > 0;
}
