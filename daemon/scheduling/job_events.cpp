#include "daemon/scheduling/job_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"

namespace kevo {
namespace {

std::string failure_text(const Judgement& judgement) {
  return fmt::format("{}: {}", name_of(judgement.verdict), headline(judgement.reason, 120));
}

/// Empty unless the evidence comes of a command.
std::string action_text(const Evidence& evidence) {
  switch (evidence.purpose) {
    case Purpose::exported:
      return "is exported to " + evidence.note;
    case Purpose::reject:
      return "is rejected" + (evidence.note.empty() ? "" : ": " + evidence.note);
    case Purpose::unreject:
      return "is no longer rejected";
    case Purpose::pin:
      return "is pinned";
    case Purpose::unpin:
      return "is no longer pinned";
    case Purpose::race:
      if (evidence.failed()) return "failed in a race, " + failure_text(*evidence.outcome());
      return fmt::format("is {}x as fast as {} in a race",
                         figure_text(evidence.confirmation->gain.value().value),
                         short_id(evidence.rival));
    default:
      return "";
  }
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

  if (const std::string action = action_text(evidence); !action.empty()) {
    add(evidence.failed() ? EventKind::note : EventKind::user, kernel.id, action);
  }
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
    events.push_back({EventKind::withdrawn, kernel.problem, each.kernel, withdrawal_text(each)});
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
