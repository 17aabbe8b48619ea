#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace kevo {

/// By linear interpolation. `samples` is not empty.
inline double quantile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  const double position = fraction * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, samples.size() - 1);
  return std::lerp(samples[below], samples[above], position - static_cast<double>(below));
}

inline double median(const std::vector<double>& samples) {
  return quantile(samples, 0.5);
}

}  // namespace kevo
