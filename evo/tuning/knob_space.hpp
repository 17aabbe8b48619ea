#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/tuning/random.hpp"
#include "evo/types/knobs.hpp"

namespace kevo {

/// A setting of every knob, short enough to save by the hundred: one character a knob, counting
/// from '0' through its values in rising order.
using Point = std::string;

/// The grid of a source's knob settings. Of a longer list, a knob's first 64 values count.
class KnobSpace {
 public:
  explicit KnobSpace(std::vector<Knob> knobs);

  std::size_t axes() const { return knobs_.size(); }
  std::size_t levels(std::size_t axis) const { return knobs_[axis].values.size(); }
  /// A double, because the product can pass 2^64.
  double size() const;

  /// Empty if a value is not one that its knob offers.
  std::optional<Point> point_of(const KnobValues& values) const;
  KnobValues values_at(const Point& point) const;

  /// Steps through every point in turn, and from the last to the first.
  Point after(Point point) const;
  /// The points that differ from `point` in one knob.
  std::vector<Point> neighbours(const Point& point) const;
  Point any_point(Random& random) const;
  /// `point` with up to `changes` knobs drawn afresh.
  Point mutated(Point point, int changes, Random& random) const;

 private:
  std::vector<Knob> knobs_;
};

}  // namespace kevo
