#pragma once

#include <memory>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

std::unique_ptr<Device> open_cpu_device();

}  // namespace kevo::gpu
