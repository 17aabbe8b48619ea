#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "evo/tuning/knob_space.hpp"

namespace kevo {

/// The search over one source's knobs. Any number of settings may be out at once, and they may come
/// back in any order or never. It is plain data, so that it can be saved.
struct Tuner {
  std::vector<Knob> knobs;
  std::map<Point, int> timed;  ///< Thousandths of the logarithm of the time.
  std::set<Point> failed;
  std::set<Point> pending;

  /// The untried setting with the highest expected improvement, or nothing once all have been
  /// handed out. The defaults come first.
  std::optional<KnobValues> next(Random& random);

  /// No time means that the setting failed. It need not have come from `next`.
  void record(const KnobValues& values, std::optional<double> time_ms);

  std::size_t tried() const { return timed.size() + failed.size() + pending.size(); }
  bool exhausted() const;
};

}  // namespace kevo
