#include "evo/search/bandit.hpp"

#include <algorithm>

#include "evo/search/parameters.hpp"

namespace kevo {

void Bandit::charge(const std::string& arm, double cost) {
  for (auto& [name, each] : arms) {
    each.gain *= search_parameters.fading;
    each.cost *= search_parameters.fading;
  }
  charges = charges * search_parameters.fading + 1;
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
  const double prior = search_parameters.prior_replies / charges;
  const double yield =
      (found->second.gain / total.gain + prior) / (found->second.cost / total.cost + prior);
  return std::clamp(yield * yield, search_parameters.min_model_weight,
                    search_parameters.max_model_weight);
}

}  // namespace kevo
