#include "daemon/requests/views.hpp"

#include <algorithm>

#include "daemon/reporting/advice.hpp"

namespace kevo::requests {
namespace {

std::vector<api::Baseline> baselines_of(const std::vector<BaselineTime>& baselines) {
  std::vector<api::Baseline> views;
  views.reserve(baselines.size());
  for (const BaselineTime& one : baselines) {
    views.push_back({one.name, one.time_ms, {one.speedup}, one.version, one.cases});
  }
  return views;
}

/// Of a whole confirmation, or of one of its cases.
api::Timing timing_of(const auto& figures) {
  return {figures.time_ms, {figures.speedup}, figures.baseline_ms};
}

}  // namespace

std::optional<std::string> if_set(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

api::Conditions conditions_of(const Problem& problem, const Validation& validation) {
  return {problem.name,
          problem.target,
          validation.environment.device,
          problem.baseline_is_truth(),
          problem.tolerance_factor,
          validation.warnings,
          validation.missing_baselines};
}

Case case_view(const Problem& problem, std::size_t index) {
  Case view = problem.cases.at(index);
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) view.dims.erase(dim.name);
  }
  return view;
}

api::Confirmed confirmed_view(const Problem& problem, const Confirmation& confirmation) {
  const Judgement& judgement = confirmation.judgement;
  api::Confirmed view{{timing_of(confirmation), confirmation.worst_case_speedup,
                       confirmation.baseline, baselines_of(confirmation.baselines),
                       confirmation.pairs, confirmation.throttling, confirmation.sustained},
                      judgement.verdict,
                      judgement.reason,
                      {judgement.errors.begin(), judgement.errors.end()},
                      judgement.measurement,
                      confirmation.checks};
  if (confirmation.cases.size() != problem.cases.size()) return view;
  for (std::size_t i = 0; i < problem.cases.size(); ++i) {
    view.cases.push_back({timing_of(confirmation.cases[i]), case_view(problem, i), std::nullopt,
                          confirmation.cases[i].baseline});
  }
  return view;
}

api::KernelRow kernel_row(const Archive& archive, const ProblemRecord& record,
                          const Kernel& kernel) {
  const auto standings = archive.standings(record);
  api::KernelRow row{.id = kernel.id,
                     .problem = kernel.problem,
                     .champion = standings->champion() == kernel.id,
                     .pinned = standings->pinned() == kernel.id,
                     .outdated = standings->outdated(kernel.id, record.validation),
                     .origin = kernel.origin,
                     .model = if_set(kernel.model),
                     .knobs = kernel.candidate.knobs,
                     .idea_id = if_set(kernel.idea),
                     .parents = kernel.parents,
                     .island = kernel.island,
                     .generation = kernel.generation,
                     .repairs = kernel.repairs,
                     .created = kernel.created};
  if (const auto idea = row.idea_id ? archive.idea(kernel.idea) : std::nullopt)
    row.idea = idea->text;
  auto judgement = archive.standing(record.context, kernel.id);
  if (!judgement) judgement = standings->objection(kernel.id, source_id(kernel));
  if (judgement) {
    row.withdrawn = judgement->verdict != Verdict::ok && standings->has_served(kernel.id);
    row.verdict = judgement->verdict;
    row.reason = judgement->reason;
    row.duplicate_of = if_set(judgement->duplicate_of);
    if (judgement->measurement) row.time_ms = judgement->measurement->time_ms;
  }
  if (const Evidence* confirmed = standings->confirmed(kernel.id)) {
    row.verdict = Verdict::ok;  // the user may have had it confirmed before its screening
    row.confirmed = true;
    row.withdrawn = false;
    row.time_ms = confirmed->confirmation->time_ms.value;
  }
  return row;
}

api::Champion champion_view(const Archive& archive, const AddedProblem& added, const Id& id,
                            const std::vector<Id>& case_champions) {
  const ProblemRecord& record = added.record;
  const auto standings = archive.standings(record);
  const Evidence& confirmed = *standings->confirmed(id);
  api::Champion champion{kernel_row(archive, record, archive.kernel(id).value()),
                         confirmed_view(*added.problem, *confirmed.confirmation),
                         conditions_of(*added.problem, record.validation), confirmed.when};
  champion.passed = standings->passed(id);
  champion.withdrawals = standings->withdrawals();

  std::vector<api::CaseTiming>& cases = champion.confirmation.cases;
  for (std::size_t i = 0; i < std::min(cases.size(), case_champions.size()); ++i) {
    const Evidence* own = standings->confirmed(case_champions[i]);
    if (own == nullptr) continue;
    cases[i].champion = {timing_of(own->confirmation->cases.at(i)), own->kernel};
    if (standings->outdated(own->kernel, record.validation)) champion.outdated = true;
  }
  std::tie(champion.advice, champion.why) = reporting::ship_advice(champion);
  return champion;
}

std::optional<api::Champion> champion_of(Backend& backend, const AddedProblem& added) {
  const auto standings = backend.archive().standings(added.record);
  if (standings->champion().empty()) return std::nullopt;
  return champion_view(backend.archive(), added, standings->champion(),
                       standings->case_champions());
}

Idea idea_view(const Archive& archive, const ProblemRecord& record, const Idea& idea) {
  return in_context(idea, archive, record.context, record.validation.baseline_ms);
}

api::Funnel funnel_of(const Counters& counters) {
  return {counters.ideas,
          counters.code_replies,
          counters.repair_replies,
          counters.compiled_first_try,
          counters.compiled_within_one_repair,
          counters.verified_first_try,
          counters.verified_within_one_repair,
          counters.champions};
}

api::ProblemStatus problem_status(Backend& backend, const AddedProblem& added) {
  const ProblemRecord& record = added.record;
  const Counters counters = backend.archive().counters(record);
  api::ProblemStatus status{conditions_of(*added.problem, record.validation)};
  status.version = record.version;
  status.state = backend.scheduler.state(record.name);
  status.environment = record.validation.environment;
  status.memory_bytes = record.validation.memory_bytes;
  status.baseline = record.validation.baseline;
  status.baseline_ms = record.validation.baseline_ms;
  status.baselines = baselines_of(record.validation.baselines);
  status.notes = record.validation.notes;
  status.reference_ms = record.validation.reference_ms;
  status.seeds = record.seeds && backend.config.search.seeds;
  status.best = champion_of(backend, added);
  status.withdrawals = backend.archive().standings(record)->withdrawals();
  status.gain_24h = day_gain(backend.archive(), record);
  status.kernels = counters.kernels;
  status.duplicates = counters.duplicates;
  status.verdicts = counters.verdicts;
  status.funnel = funnel_of(counters);
  status.trouble = backend.scheduler.trouble(record.name);
  for (const auto& [sequence, pending] : backend.store().jobs()) {
    if (pending.kernel.problem == record.name) ++status.queued_kernels;
  }
  for (const auto& [sequence, prompt] : backend.store().prompts()) {
    if (prompt.problem != record.name) continue;
    ++status.open_prompts;
    if (backend.scheduler.models().parked(prompt)) ++status.parked_prompts;
    if (backend.scheduler.models().conversations().is_pending(prompt.id)) ++status.pending_turns;
  }
  return status;
}

api::Summary summary_of(Backend& backend, const std::vector<AddedProblem>& problems) {
  const PromptDispatcher& models = backend.scheduler.models();
  api::Summary summary{.mode = std::string(name_of(backend.scheduler.mode())),
                       .spent_usd = models.spent_usd(),
                       .budget_usd = models.budget().usd};
  for (const AddedProblem& added : problems)
    summary.problems.push_back(problem_status(backend, added));
  for (const ModelStatus& model : models.status()) {
    const Api its_api = models.models()[summary.models.size()].api;
    summary.models.push_back(
        {model.name, std::string(name_of(its_api)), model.available, model.trouble, model.calls});
  }
  if (!backend.scheduler.failure().empty()) summary.trouble = {backend.scheduler.failure()};
  if (const std::string backoff = models.earlier_backoff(); !backoff.empty()) {
    summary.trouble.push_back("when it was last called, " + backoff);
  }
  return summary;
}

}  // namespace kevo::requests
