#include "evo/search/shortlist.hpp"

#include <algorithm>

#include "evo/search/recent.hpp"

namespace kevo {

void Shortlist::enter(const Entrant& entrant, const Standings& standings) {
  constexpr std::size_t capacity = 8;
  const auto is_confirmed = [&](const Entrant& one) {
    return standings.confirmed(one.kernel) != nullptr;
  };
  const auto variant = std::ranges::find(entrants, entrant.source, &Entrant::source);
  if (variant != entrants.end()) {
    // A source that has had its confirmation gets another only for a real gain.
    if (entrant.time_ms * (is_confirmed(*variant) ? lead : 1) >= variant->time_ms) return;
    entrants.erase(variant);
  }
  entrants.insert(std::ranges::upper_bound(entrants, entrant.time_ms, {}, &Entrant::time_ms),
                  entrant);
  if (entrants.size() <= capacity) return;

  // Those that lost their races must not crowd out one that may win.
  const bool all_beat_the_bar = entrants.back().time_ms * lead < bar_ms;
  const auto raced = std::ranges::find_if(entrants, is_confirmed);
  entrants.erase(all_beat_the_bar && raced != entrants.end() ? raced : entrants.end() - 1);
}

void Shortlist::add_contenders(const Standings& standings, std::vector<Id>& contenders) const {
  for (const auto& [kernel, source, time_ms] : entrants) {
    if (bar_ms > 0 && time_ms * lead >= bar_ms) return;
    if (standings.confirmed(kernel) == nullptr && !contains(contenders, kernel)) {
      contenders.push_back(kernel);
    }
  }
}

}  // namespace kevo
