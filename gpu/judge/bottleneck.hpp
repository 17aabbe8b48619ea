#pragma once

#include "evo/types/environment.hpp"
#include "evo/types/measurement.hpp"

namespace kevo::gpu {

/// From the time, the resources and any counters, sets the bytes, operations, floor and digest.
/// The floor is never above this time, or any other time measured for the problem.
void explain_measurement(Measurement& measurement, const Problem& problem,
                         const Environment& environment,
                         std::initializer_list<double> other_times_ms = {});

}  // namespace kevo::gpu
