// A knob space with a known time at every point, on which a search can be replayed.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "evo/tuning/random.hpp"
#include "evo/types/knobs.hpp"

namespace kevo::simulation {

struct MeasuredSpace {
  std::vector<Knob> knobs;             ///< Values in the order first seen.
  std::map<KnobValues, double> times;  ///< A setting that is not here is invalid.

  double size() const;
  double best_time() const;
};

/// Reads CSV: `#` comment lines, a header of knob names then `time_ms`, and an empty time for an
/// invalid setting. Throws Error naming `file` and the line.
MeasuredSpace parse_space(std::string_view csv, std::string_view file);

/// A made-up space of 960 settings, with interactions, cliffs, noise and an invalid region.
MeasuredSpace rugged_space(std::uint64_t seed);

// The evaluations, invalid ones included, until a time within 2% of the best.
/// The tuner starts from a random setting and has `in_flight` out at once.
int evaluations_by_tuner(const MeasuredSpace& space, int in_flight, Random& random);
/// The exact median for random search that never repeats a setting.
int evaluations_by_chance(const MeasuredSpace& space);

}  // namespace kevo::simulation
