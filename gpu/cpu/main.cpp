// kevo-worker-cpu: the judge for CPU kernels.
#include "gpu/cpu/cpu_device.hpp"
#include "gpu/judge/judge.hpp"

int main() {
  return kevo::gpu::serve_as_judge(kevo::gpu::open_cpu_device);
}
