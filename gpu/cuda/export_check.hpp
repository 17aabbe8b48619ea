#pragma once

#include "gpu/cuda/recording.hpp"
#include "gpu/protocol/messages.hpp"

namespace kevo::gpu {

/// Runs the export's plan as host code in the sandbox, with no GPU, on what the judged plan saw.
/// Throws Fault unless it records the same launches.
void check_same_plan(const Recording& judged, std::size_t prepared_bytes, const Binary& probe,
                     const WorkerLimits& limits);

}  // namespace kevo::gpu
