#pragma once

#include "gpu/judge/examiner.hpp"

namespace kevo::gpu {

/// Stage 4, with fresh seeds: every family, the export, the race, and for a winner the sanitizers.
Confirmation confirm(Device& device, const Confirm& order, const WorkerLimits& limits);

/// The race alone, with no baseline.
Confirmation race(Device& device, Examiner& examiner, const Race& order, const WorkerLimits& limits,
                  std::uint64_t seed);

/// The problem's own baseline, or else its plain reference.
Baseline baseline_or_reference(Device& device, const CompiledProblem& compiled,
                               const WorkerLimits& limits);

}  // namespace kevo::gpu
