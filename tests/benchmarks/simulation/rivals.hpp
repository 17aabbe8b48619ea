// Simpler ways to spend the same replies on the same landscape and model. They have two advantages:
// an idea costs them no reply of its own, and every kernel of theirs is perfectly tuned.
#pragma once

#include <cstdint>
#include <vector>

namespace kevo::simulation {

enum class Rival {
  sequential_revision,  ///< Always changes the best kernel so far.
  best_of_n,            ///< Always starts from the reference.
};

/// The best time after each reply. A failed kernel gets up to `repairs` repairs.
std::vector<double> run_rival(Rival rival, std::uint64_t seed, int replies, int repairs);

}  // namespace kevo::simulation
