#include "evo/search/problem_search.hpp"

#include <algorithm>

#include "evo/search/parameters.hpp"

namespace kevo {
namespace {

/// The best of a row other than the leader's, favouring the rows that have had the fewest steps.
std::optional<Member> neglected_approach(const ProblemSearch& search, const Island& leading) {
  std::optional<Member> found;
  double lowest = 0;
  for (const Member& elite : leading.elites) {
    const double lag = elite.time_ms / leading.elites.front().time_ms;
    const bool is_reference = search.reference && elite.source == search.reference->source;
    const bool is_other = elite.cell.row != leading.elites.front().cell.row && !is_reference;
    if (!is_other || lag > search_parameters.hopeless_lag) continue;
    const auto steps = search.steps_by_row.find(elite.cell.row);
    const double score = lag * (1 + (steps == search.steps_by_row.end() ? 0 : steps->second));
    if (found && score >= lowest) continue;
    found = elite;
    lowest = score;
  }
  return found;
}

}  // namespace

std::optional<Member> ProblemSearch::best() const {
  if (islands.empty() || islands[leader()].elites.empty()) return std::nullopt;
  return islands[leader()].elites.front();
}

std::size_t ProblemSearch::leader() const {
  const auto standing = [&](std::size_t index) {
    const std::vector<Member>& elites = islands[index].elites;
    if (elites.empty()) return std::tuple(true, 0.0, false);
    return std::tuple(false, elites[0].time_ms, elites[0].home != static_cast<int>(index));
  };
  std::size_t found = 0;
  for (std::size_t index = 1; index < islands.size(); ++index) {
    if (standing(index) < standing(found)) found = index;
  }
  return found;
}

double ProblemSearch::headroom() const {
  const std::optional<Member> fastest = best();
  if (!fastest) return 1;
  const double share = floor_under(floor_ms, {fastest->time_ms}) / fastest->time_ms;
  return std::clamp(2 * (1 - share), 0.03, 1.0);
}

void ProblemSearch::resize(std::size_t count) {
  while (islands.size() > count) {
    for (const Member& elite : islands.back().elites) islands.front().admit(elite);
    islands.pop_back();
  }
  while (islands.size() < count) {
    const std::optional<Member> founder = reference ? reference : best();
    islands.push_back({.strategy = strategies_used++});
    if (founder) islands.back().admit(*founder);
  }
}

void ProblemSearch::refresh(std::size_t index, Timestamp now) {
  Island& island = islands[index];
  if (island.steps_without_gain >= search_parameters.steps_to_migration) {
    for (const Island& other : islands) {
      if (&other != &island && !other.elites.empty()) island.admit(other.elites.front());
    }
  }
  if (island.steps_without_gain < search_parameters.steps_to_reseeding) return;
  island.steps_without_gain = 0;
  island.strategy = strategies_used++;
  const std::size_t leading = leader();
  if (index == leading) return;
  for (const Member& elite : island.elites) islands[leading].admit(elite);
  const std::optional<Member> founder = neglected_approach(*this, islands[leading]);
  if (!reference && !founder) return;
  island.elites.clear();
  if (reference) island.admit(*reference);
  if (founder) island.admit(*founder);
  island.reseeded = now;
  ++island.reseedings;
}

void ProblemSearch::shortlist(const Member& member, const Measurement& measurement,
                              const Standings& standings) {
  std::vector<double> times = measurement.case_times_ms;
  times.insert(times.begin(), member.time_ms);
  for (std::size_t i = 0; i < std::min(shortlists.size(), times.size()); ++i) {
    shortlists[i].enter({member.kernel, member.source, times[i]}, standings);
  }
}

}  // namespace kevo
