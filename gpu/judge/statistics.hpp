// Medians and their exact intervals: timings have outliers, and no distribution is assumed.
#pragma once

#include <vector>

#include "evo/types/judgement.hpp"
#include "util/quantile.hpp"

namespace kevo::gpu {

/// Each bound is wrong with a probability of at most `alpha`. With too few samples for that, the
/// bounds are 0 and infinity.
Interval median_interval(std::vector<double> samples, double alpha);

/// Element by element.
std::vector<double> ratios(const std::vector<double>& numerators,
                           const std::vector<double>& denominators);

}  // namespace kevo::gpu
