#pragma once

#include <optional>

#include "gpu/cuda/driver.hpp"
#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// The problem's `baseline.py`, run by bridge.py in a process of its own on the judge's own
/// tensors. It works on the device only while the judge waits for it. Nothing if the problem has no
/// such file, or the machine no PyTorch with CUDA; throws Error if the file is broken.
std::optional<Baseline> start_torch_baseline(const Context& context, const Problem& problem,
                                             const WorkerLimits& limits);

}  // namespace kevo::gpu
