#include "daemon/scheduling/job_events.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"

namespace kevo {
namespace {

std::string failure_text(const Judgement& judgement) {
  return fmt::format("{}: {}", name_of(judgement.verdict), headline(judgement.reason, 120));
}

}  // namespace

Event screening_event(const Kernel& kernel, const Judgement& judgement, bool is_fastest) {
  const std::string knobs = describe(kernel.candidate.knobs);
  const std::string outcome =
      judgement.measurement ? time_text(judgement.measurement->time_ms) : failure_text(judgement);
  return {.kind = is_fastest ? EventKind::fastest : EventKind::judged,
          .problem = kernel.problem,
          .kernel = kernel.id,
          .text = fmt::format("{} ({}{}{}) {}{}", short_id(kernel.id), name_of(kernel.origin),
                              knobs.empty() ? "" : ", ", knobs, outcome,
                              is_fastest ? ", fastest so far" : "")};
}

std::vector<Event> evidence_events(const Kernel& kernel, const Evidence& evidence,
                                   const Standings& before, const Standings& after) {
  std::vector<Event> events;
  const auto add = [&](EventKind kind, const Id& id, const std::string& text) {
    events.push_back({kind, kernel.problem, id, short_id(id) + ' ' + text});
  };
  const Id champion = after.champion();
  const bool is_new_champion = !champion.empty() && champion != before.champion();

  if (evidence.purpose == Purpose::confirm && !(is_new_champion && champion == kernel.id)) {
    add(EventKind::confirmed, kernel.id,
        evidence.failed()              ? "failed confirmation, " + failure_text(*evidence.outcome())
        : before.confirmed(kernel.id)  ? "is confirmed again"
        : after.fastest() == kernel.id ? "is the fastest, but another kernel is pinned"
                                       : "is right, but not surely faster than the champion");
  }
  const std::vector<Withdrawal> known = before.withdrawals();
  for (const Withdrawal& each : after.withdrawals()) {
    if (std::ranges::count(known, each.kernel, &Withdrawal::kernel) > 0) continue;
    std::string text = "is withdrawn, " + failure_text(each.cause);
    if (!each.folders.empty()) {
      text += fmt::format(". It was exported to {}", fmt::join(each.folders, ", "));
    }
    add(EventKind::withdrawn, each.kernel, text);
  }
  if (is_new_champion) {
    const Confirmation figures = after.confirmation(champion).value();
    add(EventKind::champion, champion,
        fmt::format("is the champion: {}, {:.2f}x against {}", time_text(figures.time_ms.value),
                    figures.speedup.value, figures.baseline));
  }
  return events;
}

}  // namespace kevo
