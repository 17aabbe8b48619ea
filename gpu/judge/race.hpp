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
  std::vector<BaselineTime> labels;  ///< Their names, versions and cases. Each case needs one.
  /// Asked after each round of a case. That round is then dropped and run again. May be empty.
  std::function<bool(std::size_t case_index)> must_repeat;
};

/// Fills in the confirmation's times, ratios, `cases`, `pairs`, `crowned` and `baselines`. In each
/// case the fastest baseline is the one to beat. `seconds` tells the time.
Confirmation run_race(const Contestants& contestants, const std::vector<Case>& cases,
                      std::uint64_t seed, const std::function<double()>& seconds);

/// For each case the index of its fastest baseline, from each baseline's time in it.
std::vector<std::size_t> fastest_baselines(
    const std::vector<BaselineTime>& baselines, std::size_t cases,
    const std::function<double(std::size_t baseline, std::size_t case_index)>& time_ms);

/// "A", "the faster of A and B", or "the fastest of A, B and C".
std::string name_of_fastest(const std::vector<BaselineTime>& baselines,
                            const std::vector<std::size_t>& fastest);

}  // namespace kevo::gpu
