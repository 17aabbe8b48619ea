#pragma once

#include "gpu/cuda/gpu.hpp"

namespace kevo::gpu {

/// The user's `baseline.cu`. It is trusted, and so is loaded into this process.
std::unique_ptr<Program> load_library_baseline(Gpu& gpu, const Binary& library);

}  // namespace kevo::gpu
