// Confirmation's timing: rounds in which every contestant runs once, in a random order, so that
// drift hits all alike.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "evo/types/judgement.hpp"

namespace kevo::gpu {

/// One sample of a case, in milliseconds.
using Contestant = std::function<double(std::size_t case_index)>;

struct Contestants {
  Contestant challenger;
  Contestant champion;  ///< May be empty.
  std::vector<Contestant> baselines;
};

/// Fills in the confirmation's times, ratios, `cases`, `pairs` and `crowned`, and all but the names
/// of its `baselines`, the fastest of which is the one to beat. `seconds` tells the time.
Confirmation run_race(const Contestants& contestants, const std::vector<Case>& cases,
                      std::uint64_t seed, const std::function<double()>& seconds);

/// The race as a whole, or one of the cases.
bool wins_anything(const Confirmation& confirmation);

}  // namespace kevo::gpu
