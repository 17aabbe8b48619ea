#pragma once

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// `Device::start_export_threads` for the CPU: one kevo-runner that lasts for all the calls.
ExportThreads start_cpu_export_threads(Device& device, const Binary& library,
                                       const RepeatLimits& repeats, const WorkerLimits& limits);

}  // namespace kevo::gpu
