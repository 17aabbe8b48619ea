#pragma once

#include "gpu/judge/examiner.hpp"

namespace kevo::gpu {

/// Tests the problem itself, and times its reference and baseline. Throws Error if the reference
/// fails its own problem, or if a kernel that computes nothing would pass.
Assessment assess(Device& device, Examiner& examiner, const CompiledProblem& compiled,
                  const WorkerLimits& limits, std::uint64_t seed);

}  // namespace kevo::gpu
