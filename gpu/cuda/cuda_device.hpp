#pragma once

#include <memory>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// The first visible GPU. Throws Error, with the fix, if there is none that kevo can use.
std::unique_ptr<Device> open_cuda_device();

}  // namespace kevo::gpu
