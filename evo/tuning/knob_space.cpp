#include "evo/tuning/knob_space.hpp"

#include <algorithm>

namespace kevo {
namespace {

constexpr std::size_t max_levels = 64;

char symbol_of(std::size_t level) {
  return static_cast<char>('0' + level);
}

std::size_t level_of(char symbol) {
  return static_cast<std::size_t>(symbol - '0');
}

}  // namespace

KnobSpace::KnobSpace(std::vector<Knob> knobs) : knobs_(std::move(knobs)) {
  for (Knob& knob : knobs_) {
    knob.values.resize(std::min(knob.values.size(), max_levels));
    std::ranges::sort(knob.values);
  }
}

double KnobSpace::size() const {
  double size = 1;
  for (const Knob& knob : knobs_) size *= static_cast<double>(knob.values.size());
  return size;
}

std::optional<Point> KnobSpace::point_of(const KnobValues& values) const {
  Point point;
  for (const Knob& knob : knobs_) {
    const auto given = values.find(knob.name);
    if (given == values.end()) return std::nullopt;
    const auto found = std::ranges::find(knob.values, given->second);
    if (found == knob.values.end()) return std::nullopt;
    point += symbol_of(found - knob.values.begin());
  }
  return point;
}

KnobValues KnobSpace::values_at(const Point& point) const {
  KnobValues values;
  for (std::size_t axis = 0; axis < axes(); ++axis) {
    values[knobs_[axis].name] = knobs_[axis].values.at(level_of(point.at(axis)));
  }
  return values;
}

Point KnobSpace::after(Point point) const {
  for (std::size_t axis = 0; axis < axes(); ++axis) {
    const std::size_t level = (level_of(point[axis]) + 1) % levels(axis);
    point[axis] = symbol_of(level);
    if (level != 0) break;
  }
  return point;
}

std::vector<Point> KnobSpace::neighbours(const Point& point) const {
  std::vector<Point> found;
  for (std::size_t axis = 0; axis < axes(); ++axis) {
    for (std::size_t level = 0; level < levels(axis); ++level) {
      if (symbol_of(level) == point[axis]) continue;
      found.push_back(point);
      found.back()[axis] = symbol_of(level);
    }
  }
  return found;
}

Point KnobSpace::any_point(Random& random) const {
  Point point;
  for (std::size_t axis = 0; axis < axes(); ++axis) point += symbol_of(random.below(levels(axis)));
  return point;
}

Point KnobSpace::mutated(Point point, int changes, Random& random) const {
  for (int change = 0; change < changes; ++change) {
    const std::size_t axis = random.below(axes());
    point[axis] = symbol_of(random.below(levels(axis)));
  }
  return point;
}

}  // namespace kevo
