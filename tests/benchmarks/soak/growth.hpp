#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace kevo::bench {

/// A leak raises the floor of a count that comes and goes, the peak of a sawtooth, and the median
/// of what a replaced worker drops to nothing.
enum class Level { floor, median, peak };

/// The level in each third of a series. The first is warm-up.
struct Growth {
  double first = 0;
  double middle = 0;
  double last = 0;

  double gain() const { return last - middle; }
};

/// `series` has three values or more.
inline Growth growth_of(std::span<const double> series, Level level) {
  const std::size_t third = series.size() / 3;
  const auto level_of = [&](std::span<const double> part) {
    std::vector<double> sorted(part.begin(), part.end());
    std::ranges::sort(sorted);
    if (level == Level::median) return sorted[sorted.size() / 2];
    return level == Level::floor ? sorted.front() : sorted.back();
  };
  return {level_of(series.first(third)), level_of(series.subspan(third, third)),
          level_of(series.subspan(2 * third))};
}

}  // namespace kevo::bench
