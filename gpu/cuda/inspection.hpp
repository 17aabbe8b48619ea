#pragma once

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// compute-sanitizer's three tools, each in a further worker. One that is missing, too slow or
/// refused is `not_checked`.
std::vector<std::future<Check>> start_sanitizers(const ToolRun& run, const WorkerLimits& limits,
                                                 std::launch policy);

/// Empty if Nsight Compute is missing, too slow or refused.
std::map<std::string, double> profile_with_ncu(const ToolRun& run, const WorkerLimits& limits);

/// Its sections and samples for the first launches of the run.
ToolOutput report_from_ncu(const ToolRun& run, const WorkerLimits& limits);

}  // namespace kevo::gpu
