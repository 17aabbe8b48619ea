#include "daemon/scheduling/proposer.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace kevo {
namespace {

bool has_role(const ModelSettings& model, PromptKind role) {
  return std::ranges::count(model.roles, role) > 0;
}

/// Leaves the ideas role to `thinkers`.
ModelChoices with_thinkers(ModelChoices choices, const std::set<std::string>& thinkers) {
  for (ModelChoice& choice : choices) {
    if (!thinkers.contains(choice.name)) std::erase(choice.roles, PromptKind::ideas);
  }
  std::erase_if(choices, [](const ModelChoice& choice) { return choice.roles.empty(); });
  return choices;
}

}  // namespace

void Proposer::propose_to_models(const ProblemNames& problems) {
  for (const std::string& problem : problems) announce_backoff(problem);
  std::set<std::string> thinkers;
  for (const ModelSettings& model : models_.models()) {
    if (model.api != Api::exchange && has_role(model, PromptKind::ideas) &&
        models_.available(model.name)) {
      thinkers.insert(model.name);
    }
  }
  ProblemNames hungry = problems;
  std::erase_if(hungry, [&](const std::string& problem) {
    return !wants_ideas(problem) || std::ssize(queue_.backlog(problem)) > prompts_per_round();
  });
  if (thinkers.empty() || hungry.empty()) return;

  const ModelChoices choices = with_thinkers(models_.choices(), thinkers);
  while (spare_capacity(problems) > 0 && store_.propose(hungry, choices, "", rules())) {
  }
}

void Proposer::propose_to_exchange(const std::string& problem) {
  if (!wants_ideas(problem)) return;
  for (const ModelSettings& model : models_.models()) {
    if (model.api != Api::exchange || !has_role(model, PromptKind::ideas)) continue;
    const ModelChoices choices = with_thinkers(models_.choices(), {model.name});
    while (rounds_in_progress(problem, model.name) < model.concurrency &&
           store_.propose({problem}, choices, model.name)) {
    }
  }
}

std::string Proposer::trouble(const std::string& problem) const {
  const Backoff backoff = store_.search().backoff(problem, rules(), wall_time());
  return backoff.cause == Backoff::Cause::near_floor ? "" : backoff.reason;
}

void Proposer::end_backoff(const std::string& problem) {
  store_.end_backoff(problem);
  announced_.erase(problem);
}

SpendingRules Proposer::rules() const {
  const BudgetSettings& budget = models_.budget();
  if (models_.costs_money()) return {budget.usd_without_gain, budget.stop_at_floor};
  // With no model now, `status` still has to say why a run with --model slowed down.
  return models_.models().empty() ? SpendingRules{budget.usd_without_gain} : SpendingRules{};
}

void Proposer::announce_backoff(const std::string& problem) {
  const Backoff backoff = store_.search().backoff(problem, rules(), wall_time());
  if (std::exchange(announced_[problem], backoff.cause) != backoff.cause &&
      !backoff.reason.empty()) {
    signals_.announce(
        {.kind = backoff.cause == Backoff::Cause::near_floor ? EventKind::note : EventKind::trouble,
         .problem = problem,
         .text = backoff.reason});
  }
}

/// Not before the seeds are judged: ideas for the plain reference would be money ill spent.
bool Proposer::wants_ideas(const std::string& problem) const {
  return !queue_.resting(problem) &&
         std::ranges::none_of(queue_.backlog(problem), [](const QueuedJob* job) {
           return is_carried_over(job->purpose) || job->kernel.origin == Origin::seed ||
                  job->kernel.origin == Origin::reference;
         });
}

/// The code calls that could run at once, less those that the open prompts will need.
int Proposer::spare_capacity(const ProblemNames& problems) const {
  int spare = 0;
  std::set<std::string> answering;
  for (const ModelSettings& model : models_.models()) {
    if (!models_.available(model.name)) continue;
    answering.insert(model.name);
    if (has_role(model, PromptKind::code)) spare += model.concurrency;
  }
  for (const auto& [sequence, prompt] : store_.prompts()) {
    if (!answering.contains(prompt.model) || std::ranges::count(problems, prompt.problem) == 0) {
      continue;
    }
    // A parked ideas prompt may wait for days, and must not idle the models meanwhile.
    if (prompt.kind != PromptKind::ideas) {
      --spare;
    } else if (!models_.parked(prompt)) {
      spare -= prompts_per_round();
    }
  }
  return spare;
}

int Proposer::rounds_in_progress(const std::string& problem, const std::string& model) const {
  std::set<Id> rounds;
  for (const auto& [sequence, prompt] : store_.prompts()) {
    if (prompt.problem == problem && prompt.provenance.model == model)
      rounds.insert(prompt.provenance.round);
  }
  for (const QueuedJob* job : queue_.backlog(problem)) {
    if (job->provenance.model == model) rounds.insert(job->provenance.round);
  }
  return static_cast<int>(rounds.size());
}

}  // namespace kevo
