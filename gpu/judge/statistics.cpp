#include "gpu/judge/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace kevo::gpu {

Interval median_interval(std::vector<double> samples, double alpha) {
  std::ranges::sort(samples);
  const std::size_t count = samples.size();
  // The number of samples below the true median is binomial.
  std::size_t rank = 0;
  double term = std::ldexp(1.0, -static_cast<int>(count));
  for (double tail = term; tail <= alpha && rank < count / 2; tail += term) {
    ++rank;
    term *= static_cast<double>(count - rank + 1) / static_cast<double>(rank);
  }
  if (rank == 0) return {median(samples), 0, std::numeric_limits<double>::infinity()};
  return {median(samples), samples[rank - 1], samples[count - rank]};
}

std::vector<double> ratios(const std::vector<double>& numerators,
                           const std::vector<double>& denominators) {
  std::vector<double> result(numerators.size());
  std::ranges::transform(numerators, denominators, result.begin(), std::divides{});
  return result;
}

}  // namespace kevo::gpu
