#include "evo/search/effort.hpp"

#include <algorithm>

#include "evo/search/parameters.hpp"

namespace kevo {
namespace {

double time_to_win(const ProblemInfo& info, const ProblemSearch& search) {
  double time_ms = info.validation.baseline_ms;
  if (const std::optional<Member> best = search.best()) time_ms = std::min(time_ms, best->time_ms);
  const double gap_ms = time_ms - floor_under(search.floor_ms, {time_ms});
  return info.problem.calls * std::max(gap_ms, search_parameters.least_to_win * time_ms);
}

}  // namespace

std::vector<double> effort_weights(SearchState& state, const std::vector<std::string>& problems) {
  std::vector<double> weights;
  double total_ms = 0;
  int parts = 0;
  for (const std::string& problem : problems) {
    weights.push_back(time_to_win(state.problems.at(problem), state.search_of(problem)));
    total_ms += weights.back();
    parts += weights.back() > 0 ? 1 : 0;
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    weights[i] =
        weights[i] > 0 ? weights[i] * parts / total_ms : state.search_of(problems[i]).headroom();
  }
  return weights;
}

}  // namespace kevo
