#include "evo/search/contest.hpp"

#include <algorithm>

#include "evo/search/recent.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_entrants = 8;
constexpr std::size_t max_examined = 12;
constexpr std::size_t max_banned = 64;
/// A confirmation is dear, and could not tell a smaller gain from noise.
constexpr double margin = 0.995;

}  // namespace

void Contest::enter(const Member& member, const std::vector<double>& case_times_ms) {
  enter_cases(member, case_times_ms);
  if (!might_win(member)) return;
  const auto variant = std::ranges::find(entrants, member.source, &Member::source);
  if (variant != entrants.end()) {
    if (variant->time_ms <= member.time_ms) return;
    entrants.erase(variant);
  }
  entrants.insert(std::ranges::upper_bound(entrants, member.time_ms, {}, &Member::time_ms), member);
  if (entrants.size() > max_entrants) entrants.pop_back();
}

void Contest::settle(const Member& member, const std::vector<double>& case_times_ms,
                     const Confirmation& confirmation) {
  settle_cases(member, case_times_ms, confirmation);
  if (confirmation.judgement.verdict == Verdict::ok) {
    remember(examined, member, max_examined);
  } else {
    remember(banned, member.source, max_banned);
  }
  if (confirmation.crowned) {
    champion = member;
    bar_ms = std::max(member.time_ms, confirmation.time_ms.value);
  }
  std::erase_if(entrants, [&](const Member& entrant) { return !might_win(entrant); });
}

std::optional<Id> Contest::contender() const {
  if (!entrants.empty()) return entrants.front().kernel;
  for (const CaseContest& each : cases) {
    if (std::optional<Id> kernel = each.contender()) return kernel;
  }
  return std::nullopt;
}

void Contest::enter_cases(const Member& member, const std::vector<double>& case_times_ms) {
  if (std::ranges::count(examined, member.kernel, &Member::kernel) != 0) return;
  for (std::size_t i = 0; i < std::min(cases.size(), case_times_ms.size()); ++i) {
    cases[i].enter({member.kernel, member.source, case_times_ms[i]});
  }
}

void Contest::settle_cases(const Member& member, const std::vector<double>& case_times_ms,
                           const Confirmation& confirmation) {
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const CaseFigures figures =
        i < confirmation.cases.size() ? confirmation.cases[i] : CaseFigures{};
    const CaseEntrant entrant{member.kernel, member.source,
                              i < case_times_ms.size() ? case_times_ms[i] : figures.time_ms.value};
    if (confirmation.judgement.verdict != Verdict::ok) {
      cases[i].reject(entrant);
    } else if (confirmation.crowned) {
      cases[i].crown(entrant, figures);
    } else {
      cases[i].challenge(entrant, figures);
    }
  }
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
