#pragma once

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Runs the kernel in further workers under compute-sanitizer's three tools, then under Nsight
/// Compute. A tool that is missing, too slow or refused is `not_checked`, or gives no counters.
Inspection inspect_with_tools(const ToolRun& run, const WorkerLimits& limits);

}  // namespace kevo::gpu
