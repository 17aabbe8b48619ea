#pragma once

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// An export's launcher is model-written host code, so it runs in kevo-export-host, which is
/// confined and is given only the call's tensors. The truth and the comparison stay here.
std::unique_ptr<Program> start_sandboxed_export(Device& device, const Binary& library,
                                                const WorkerLimits& limits);

/// `Device::start_export_threads`, in the same sandbox.
ExportThreads start_cuda_export_threads(Device& device, const Binary& library,
                                        const WorkerLimits& limits);

}  // namespace kevo::gpu
