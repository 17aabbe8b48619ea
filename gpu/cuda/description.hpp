#pragma once

#include "gpu/cuda/gpu.hpp"

namespace kevo::gpu {

/// The GPU's identity and limits, with its ceilings and the timer's overhead measured.
Environment describe_gpu(Gpu& gpu);

}  // namespace kevo::gpu
