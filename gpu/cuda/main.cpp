// kevo-worker-cuda: the judge for CUDA kernels, on the first visible GPU.
#include "gpu/cuda/cuda_device.hpp"
#include "gpu/judge/judge.hpp"

int main() {
  return kevo::gpu::serve_as_judge(kevo::gpu::open_cuda_device);
}
