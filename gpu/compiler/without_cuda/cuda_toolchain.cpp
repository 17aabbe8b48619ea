#include "gpu/compiler/toolchain.hpp"
#include "util/error.hpp"

namespace kevo::gpu {

std::unique_ptr<Toolchain> cuda_toolchain() {
  throw Error("kevo was built without CUDA; install CUDA Toolkit 12.4 or later and build it again");
}

}  // namespace kevo::gpu
