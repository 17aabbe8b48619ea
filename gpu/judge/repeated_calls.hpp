// An export as a program uses it: many calls in one process, from two threads. Every other run of a
// kernel starts afresh, and so cannot show what one call leaves for the next.
#pragma once

#include "gpu/judge/verifier.hpp"

namespace kevo::gpu {

/// Throws Rejected or Fault if a result is wrong, memory grows or the floating-point mode changes.
/// Returns `not_checked`, with the cause, where a second process cannot use the device.
Check check_repeated_calls(Device& device, Verifier& verifier, const Binary& library,
                           const WorkerLimits& limits, std::uint64_t seed);

inline constexpr const char* repeated_calls_check = "threads";

}  // namespace kevo::gpu
