#include "evo/search/contest.hpp"

#include <algorithm>

#include "evo/search/recent.hpp"

namespace kevo {
namespace {

constexpr std::size_t most_entrants = 8;
constexpr std::size_t most_examined = 12;
constexpr std::size_t most_banned = 64;
/// A confirmation is dear, and could not tell a smaller gain from noise.
constexpr double margin = 0.995;

}  // namespace

void Contest::enter(const Member& member) {
  if (!might_win(member)) return;
  const auto variant = std::ranges::find(entrants, member.source, &Member::source);
  if (variant != entrants.end()) {
    if (variant->time_ms <= member.time_ms) return;
    entrants.erase(variant);
  }
  entrants.insert(std::ranges::upper_bound(entrants, member.time_ms, {}, &Member::time_ms), member);
  if (entrants.size() > most_entrants) entrants.pop_back();
}

void Contest::settle(const Member& member, const Confirmation& confirmation) {
  if (confirmation.judgement.verdict == Verdict::ok) {
    remember(examined, member, most_examined);
  } else {
    remember(banned, member.source, most_banned);
  }
  if (confirmation.crowned) {
    champion = member;
    bar_ms = std::max(member.time_ms, confirmation.time_ms.value);
  }
  std::erase_if(entrants, [&](const Member& entrant) { return !might_win(entrant); });
}

bool Contest::might_win(const Member& member) const {
  if (contains(banned, member.source)) return false;
  if (champion && (member.kernel == champion->kernel || member.time_ms >= margin * bar_ms)) {
    return false;
  }
  return std::ranges::none_of(examined, [&](const Member& earlier) {
    return earlier.kernel == member.kernel ||
           (earlier.source == member.source && member.time_ms >= margin * earlier.time_ms);
  });
}

}  // namespace kevo
