#pragma once

#include "gpu/judge/verifier.hpp"

namespace kevo::gpu {

/// Tests the problem itself, and times its reference and baseline. Throws Error if the reference
/// fails its own problem, or if a kernel that computes nothing would pass.
Validation validate(Device& device, Verifier& verifier, const CompiledProblem& compiled,
                    const WorkerLimits& limits, std::uint64_t seed);

/// Only the baselines' names and versions, in the order of `validate`. It runs none of them.
Validation list_baselines(Device& device, const CompiledProblem& compiled,
                          const WorkerLimits& limits);

}  // namespace kevo::gpu
