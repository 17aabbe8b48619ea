#include "evo/search/bandit.hpp"

#include <algorithm>

namespace kevo {
namespace {

constexpr double fading = 0.99;
/// An arm is taken to be average until it has cost about this many replies.
constexpr double prior_charges = 8;
constexpr double min_weight = 0.15;
constexpr double max_weight = 6;

}  // namespace

void Bandit::charge(const std::string& arm, double cost) {
  for (auto& [name, each] : arms) {
    each.gain *= fading;
    each.cost *= fading;
  }
  charges = charges * fading + 1;
  arms[arm].cost += cost;
}

void Bandit::reward(const std::string& arm, double gain) {
  arms[arm].gain += gain;
}

double Bandit::weight(const std::string& arm) const {
  Arm total;
  for (const auto& [name, each] : arms) {
    total.gain += each.gain;
    total.cost += each.cost;
  }
  const auto found = arms.find(arm);
  if (found == arms.end() || total.gain <= 0 || total.cost <= 0) return 1;
  const double prior = prior_charges / charges;
  const double yield =
      (found->second.gain / total.gain + prior) / (found->second.cost / total.cost + prior);
  return std::clamp(yield * yield, min_weight, max_weight);
}

}  // namespace kevo
