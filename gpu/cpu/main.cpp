// kevo-worker-cpu: the judge for CPU kernels.
#include "gpu/cpu/cpu_device.hpp"
#include "gpu/judge/judge.hpp"

int main() {
  return kevo::serve_as_judge(kevo::open_cpu_device);
}
