#pragma once

#include "evo/types/environment.hpp"
#include "evo/types/measurement.hpp"

namespace kevo::gpu {

/// From the time, the resources and any counters, sets the bytes, operations, floor and digest.
void explain_measurement(Measurement& measurement, const Problem& problem,
                         const Environment& environment);

}  // namespace kevo::gpu
