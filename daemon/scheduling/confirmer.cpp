#include "daemon/scheduling/confirmer.hpp"

#include <fmt/format.h>

#include "daemon/protocol/format.hpp"

namespace kevo {
namespace {

constexpr std::chrono::seconds max_wait{120};
constexpr std::chrono::seconds max_wait_with_no_champion{15};

std::optional<Candidate> champion_of(const Archive& archive, const ProblemRecord& record) {
  const auto champions = archive.champions(record.name, record.context, 1);
  if (champions.empty()) return std::nullopt;
  return archive.kernel(champions[0].kernel).value().candidate;
}

std::string outcome_text(const Confirmation& confirmation) {
  const Judgement& judgement = confirmation.judgement;
  if (judgement.verdict != Verdict::ok) {
    return fmt::format("failed confirmation, {}: {}", name_of(judgement.verdict),
                       headline(judgement.reason, 120));
  }
  if (!confirmation.crowned) return "is right, but not surely faster than the champion";
  return fmt::format("is the champion: {}, {:.2f}x against {}",
                     time_text(confirmation.time_ms.value), confirmation.speedup.value,
                     confirmation.baseline);
}

}  // namespace

void Confirmer::advance(const std::string& problem, bool queue_drained) {
  Lane& lane = lanes_[problem];
  lane.concluded = false;
  if (lane.in_flight) return;
  const auto next = contender(problem);
  if (!next) return lane.waiting_since.reset();
  if (!lane.waiting_since) lane.waiting_since = Clock::now();
  const bool has_champion =
      !journal_.archive().champions(problem, journal_.added(problem).record.context, 1).empty();
  const auto patience = has_champion ? max_wait : max_wait_with_no_champion;
  if (queue_drained || Clock::now() - *lane.waiting_since > patience) start(problem, *next, false);
}

bool Confirmer::conclude(const std::string& problem) {
  const Lane& lane = lanes_[problem];
  if (lane.in_flight) return false;
  const auto next = lane.concluded ? std::nullopt : contender(problem);
  if (next) start(problem, *next, true);
  return !next;
}

bool Confirmer::busy(const std::string& problem) const {
  const auto lane = lanes_.find(problem);
  return (lane != lanes_.end() && lane->second.in_flight) || contender(problem);
}

std::optional<Id> Confirmer::contender(const std::string& problem) const {
  auto next = journal_.search().contender(problem);
  const auto lane = lanes_.find(problem);
  if (lane != lanes_.end() && next == lane->second.failed_on && lane->second.retries.set_aside()) {
    return std::nullopt;
  }
  return next;
}

void Confirmer::start(const std::string& problem, const Id& contender, bool concluding) {
  Lane& lane = lanes_[problem];
  if (lane.failed_on != contender) lane.retries = {};
  if (!lane.retries.due()) return;

  const AddedProblem added = journal_.added(problem);
  const Kernel kernel = journal_.archive().kernel(contender).value();
  const auto champion = champion_of(journal_.archive(), added.record);
  lane.in_flight = true;
  lane.waiting_since.reset();
  signals_.announce({.kind = EventKind::confirming,
                     .problem = problem,
                     .kernel = contender,
                     .text = "confirming " + short_id(contender)});

  judges_.start(
      *added.problem, added.record.validation.environment, Work::confirming,
      [this, added, kernel, champion, concluding](Evaluator& evaluator) -> Task {
        const Confirmation confirmation =
            evaluator.confirm(*added.problem, kernel.candidate, champion);
        const bool withdrawn =
            evaluator.stopped() && confirmation.judgement.verdict == Verdict::evaluator_error;
        return [this, context = added.record.context, kernel, confirmation, concluding, withdrawn] {
          lanes_[kernel.problem].in_flight = false;
          if (!withdrawn && context == journal_.added(kernel.problem).record.context) {
            finish(kernel, confirmation, concluding);
          }
          signals_.wake();
        };
      });
}

void Confirmer::finish(const Kernel& kernel, const Confirmation& confirmation,
                       bool concluding) try {
  Lane& lane = lanes_[kernel.problem];
  Event event{.problem = kernel.problem, .kernel = kernel.id};
  if (confirmation.judgement.verdict == Verdict::evaluator_error) {
    lane.failed_on = kernel.id;
    lane.retries.note_failure(confirmation.judgement.reason);
    event.text =
        fmt::format("the judge failed to confirm {}: {}", short_id(kernel.id), lane.retries.reason);
  } else {
    journal_.on_confirmed(kernel, confirmation, models_.choices());
    // The search offers the reference first, and only after it the fastest kernel.
    lane = {.concluded = concluding && confirmation.judgement.verdict == Verdict::ok &&
                         kernel.origin != Origin::reference};
    event.kind = confirmation.crowned ? EventKind::champion : EventKind::confirmed;
    event.text = short_id(kernel.id) + ' ' + outcome_text(confirmation);
  }
  signals_.announce(event);
} catch (const std::exception& error) {
  signals_.fail(error);
}

std::string Confirmer::trouble(const std::string& problem) const {
  const auto lane = lanes_.find(problem);
  if (lane == lanes_.end() || !lane->second.retries.set_aside()) return {};
  return fmt::format("{} stays unconfirmed until `kevo resume`, because the judge failed: {}",
                     short_id(lane->second.failed_on), lane->second.retries.reason);
}

void Confirmer::forget_trouble(const std::string& problem) {
  lanes_[problem].retries = {};
}

}  // namespace kevo
