#pragma once

#include <vector>

#include "evo/evidence/standings.hpp"

namespace kevo {

struct Entrant {
  Id kernel;
  Id source;
  double time_ms = 0;  ///< From its screening.
};

/// The kernels with the best screening times, overall or in one case. It only says which are worth
/// a confirmation: the Standings say what came of that.
struct Shortlist {
  std::vector<Entrant> entrants;  ///< Fastest first, and one for a source.
  double bar_ms = 0;              ///< The time to beat; 0 while there is no champion.
  double lead = 1;                ///< The factor by which a kernel must beat it.

  void enter(const Entrant& entrant, const Standings& standings);
  /// Adds those that are unconfirmed and beat the bar, fastest first.
  void add_contenders(const Standings& standings, std::vector<Id>& contenders) const;
};

}  // namespace kevo
