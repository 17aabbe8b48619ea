#pragma once

#include "gpu/judge/verifier.hpp"

namespace kevo::gpu {

/// Stage 4, with fresh seeds: every family, the export, the race, and for a winner the sanitizers.
Confirmation confirm(Device& device, const Confirm& order, const WorkerLimits& limits,
                     std::uint64_t seed);

/// Throws Rejected or Fault if the kernel fails.
Judgement audit(Device& device, Verifier& verifier, const Audit& order, const WorkerLimits& limits,
                std::uint64_t seed);

/// The race alone, with no baseline.
Confirmation race(Verifier& verifier, const Race& order, std::uint64_t seed);

/// Every family through an export's public header, and its time. It has no rival.
Confirmation check_export(Device& device, const CheckExport& order, const WorkerLimits& limits,
                          std::uint64_t seed);

}  // namespace kevo::gpu
