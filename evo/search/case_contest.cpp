#include "evo/search/case_contest.hpp"

#include <algorithm>
#include <cmath>

namespace kevo {
namespace {

constexpr std::size_t max_case_entrants = 3;
constexpr double clear_lead = 1.05;
/// For a gain that is inferred from a race with the last champion, not measured against this one.
constexpr double min_inferred_gain = 1.02;

/// A gain over the last champion, restated for the one that beat that by `successor`.
Interval restated(const Interval& gain, const Interval& successor) {
  return {gain.value / successor.value, gain.low / successor.high, gain.high / successor.low};
}

}  // namespace

void CaseContest::enter(const CaseEntrant& entrant) {
  const auto variant = std::ranges::find(entrants, entrant.source, &CaseEntrant::source);
  if (variant != entrants.end()) {
    if (variant->time_ms <= entrant.time_ms) return;
    entrants.erase(variant);
  }
  entrants.insert(std::ranges::upper_bound(entrants, entrant.time_ms, {}, &CaseEntrant::time_ms),
                  entrant);
  if (entrants.size() > max_case_entrants) entrants.pop_back();
}

std::optional<Id> CaseContest::contender() const {
  if (!champion || entrants.empty()) return std::nullopt;
  const double bar_ms = std::min(champion->time_ms, (holder ? holder->entrant : *champion).time_ms);
  if (entrants.front().time_ms * std::pow(clear_lead, 1 + misses) > bar_ms) return std::nullopt;
  return entrants.front().kernel;
}

void CaseContest::crown(const CaseEntrant& entrant, const CaseFigures& figures) {
  withdraw(entrant);
  // The last champion is a holder whose gain over itself was 1.
  if (!holder && champion) holder = {*champion, {1, 1, 1}};
  if (holder && figures.gain) holder->gain = restated(holder->gain, *figures.gain);
  if (holder && (!figures.gain || holder->gain.low < min_inferred_gain)) holder.reset();
  champion = entrant;
  misses = 0;
}

void CaseContest::challenge(const CaseEntrant& entrant, const CaseFigures& figures) {
  const bool was_offered = contender() == entrant.kernel;
  withdraw(entrant);
  if (figures.wins && figures.gain && (!holder || figures.gain->value > holder->gain.value)) {
    holder = {entrant, *figures.gain};
  } else if (was_offered) {
    ++misses;
  }
}

void CaseContest::reject(const CaseEntrant& entrant) {
  challenge(entrant, {});
  std::erase_if(entrants, [&](const CaseEntrant& each) { return each.source == entrant.source; });
}

void CaseContest::withdraw(const CaseEntrant& entrant) {
  std::erase_if(entrants, [&](const CaseEntrant& each) { return each.kernel == entrant.kernel; });
  if (holder && holder->entrant.kernel == entrant.kernel) holder.reset();
}

}  // namespace kevo
