// The requests that only read. Each does a bounded amount of work, whatever the archive holds.
#include <unistd.h>

#include <algorithm>

#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"

namespace kevo::requests {
namespace {

api::EvidenceRow evidence_row(const Evidence& evidence, const ProblemRecord& record) {
  api::EvidenceRow row{evidence.when,
                       evidence.purpose,
                       evidence.version,
                       evidence.context,
                       evidence.context == record.context,
                       evidence.judge_version,
                       if_set(evidence.rival),
                       evidence.note};
  const Judgement* outcome = evidence.outcome();
  if (outcome == nullptr) return row;
  row.note = outcome->reason;
  row.verdict = outcome->verdict;
  row.case_index = outcome->case_index;
  if (outcome->seed != 0) row.seed = std::to_string(outcome->seed);
  if (outcome->measurement) {
    row.time_ms = evidence.confirmation ? evidence.confirmation->time_ms.value
                                        : outcome->measurement->time_ms;
  }
  return row;
}

std::vector<api::EvidenceRow> evidence_of(const Archive& archive, const ProblemRecord& record,
                                          const Id& kernel) {
  constexpr int max_passed_audits = 5;
  std::vector<Evidence> all = archive.history(record.name, kernel);
  std::erase_if(all, [](const Evidence& one) { return is_screening(one.purpose); });
  for (const ProblemRecord& each : archive.contexts(record.name)) {
    const std::vector<Evidence> screenings = archive.screenings(each.context, kernel);
    all.insert(all.begin(), screenings.begin(), screenings.end());
  }
  std::ranges::stable_sort(all, {}, &Evidence::when);
  const auto is_passed_audit = [](const Evidence& one) {
    return one.purpose == Purpose::audit && !one.failed();
  };
  auto audits_left = std::ranges::count_if(all, is_passed_audit);
  std::vector<api::EvidenceRow> rows;
  for (const Evidence& one : all) {
    if (!is_passed_audit(one) || audits_left-- <= max_passed_audits)
      rows.push_back(evidence_row(one, record));
  }
  return rows;
}

api::KernelDetails kernel_details(Backend& backend, const Kernel& kernel) {
  const Archive& archive = backend.archive();
  const auto& [record, problem] = backend.added(api::ProblemRef{kernel.problem});
  api::KernelDetails details{kernel_row(archive, record, kernel),
                             conditions_of(*problem, record.validation), kernel.candidate.source,
                             if_set(kernel.prompt)};
  if (const auto prompt = details.prompt ? archive.prompt(kernel.prompt) : std::nullopt) {
    details.prompt_text = prompt->text();
    details.reply = prompt_details(backend, *prompt).reply;
  }
  if (const auto judgement = archive.standing(record.context, kernel.id)) {
    details.errors = {judgement->errors.begin(), judgement->errors.end()};
    details.measurement = judgement->measurement;
    details.stage_ms = judgement->stage_ms;
  }
  if (const auto confirmation = archive.standings(record)->confirmation(kernel.id)) {
    details.confirmation = confirmed_view(*problem, *confirmation);
  }
  details.evidence = evidence_of(archive, record, kernel.id);
  details.passed = archive.standings(record)->passed(kernel.id);
  for (const ProblemRecord& other : archive.contexts(record.name)) {
    if (other.context == record.context || !archive.standing(other.context, kernel.id)) continue;
    const api::KernelRow there = kernel_row(archive, other, kernel);
    details.elsewhere.push_back(
        {other.validation.environment.device, other.version, *there.verdict, there.time_ms});
  }
  return details;
}

}  // namespace

api::Status status(Backend& backend, const api::StatusRequest& request) {
  const std::vector<AddedProblem> problems = backend.added(request.problems);
  api::Status status{summary_of(backend, problems), getpid(), backend.folders.archive()};
  Counters total;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    total += backend.archive().counters(problems[i].record);
    if (request.live) status.problems[i].trend = day_trend(backend.archive(), problems[i].record);
  }
  status.funnel = funnel_of(total);
  status.verdicts = total.verdicts;
  for (const WorkerStatus& worker : backend.scheduler.workers()) {
    status.workers.push_back({worker.name, worker.target, worker.device,
                              std::string(name_of(worker.state)), worker.detail,
                              worker.evaluations});
  }
  if (!request.live) return status;
  for (const Event& event : backend.scheduler.events().recent()) {
    if (event.problem.empty() ||
        std::ranges::count(status.problems, event.problem, &api::ProblemStatus::problem) > 0) {
      status.events.push_back(event);
    }
  }
  return status;
}

api::Champion best(Backend& backend, const api::OneProblem& request) {
  const AddedProblem& added = backend.added(request.problem);
  backend.find_record({added.record.name});  // says why, if there is no champion
  return champion_of(backend, added).value();
}

api::Record show(Backend& backend, const api::OneRecord& request) {
  const Archive& archive = backend.archive();
  const Id id = backend.find_record(request.id);
  const auto bundle = archive.loaded_from(id);
  if (const auto kernel = archive.kernel(id)) {
    return {.kind = "kernel", .kernel = kernel_details(backend, *kernel), .loaded_from = bundle};
  }
  if (const auto idea = archive.idea(id)) {
    const ProblemRecord& record = backend.added(api::ProblemRef{idea->problem}).record;
    return {.kind = "idea", .idea = idea_view(archive, record, *idea), .loaded_from = bundle};
  }
  const Prompt prompt = archive.prompt(id).value();
  backend.added(api::ProblemRef{prompt.problem});  // refuses a removed problem
  const std::optional<api::PromptDetails> waiting = if_waiting(backend, id);
  api::PromptDetails details = waiting ? *waiting : prompt_details(backend, prompt);
  details.kind = "prompt";
  return {.kind = "prompt", .prompt = std::move(details), .loaded_from = bundle};
}

std::vector<Id> ids(Backend& backend, const api::OneRecord& request) {
  constexpr std::size_t max_ids = 50;
  const Archive& archive = backend.archive();
  std::vector<Id> found = archive.ids_starting_with(RecordKind::kernel, request.id.name, max_ids);
  std::erase_if(found, [&](const Id& id) {
    return backend.store().added(archive.kernel(id).value().problem).record.removed;
  });
  return found;
}

api::Lineage lineage(Backend& backend, const api::OneRecord& request) {
  const Kernel kernel = backend.find_kernel(request.id);
  return lineage_of(backend.archive(), backend.store().added(kernel.problem).record, kernel.id);
}

std::vector<api::Island> islands(Backend& backend, const api::OneProblem& request) {
  std::vector<api::Island> views;
  for (const auto& one :
       backend.store().search().islands(backend.added(request.problem).record.name)) {
    views.push_back({one.index, one.strategy, one.steps_without_gain, one.reseedings,
                     one.row_labels, one.column_labels});
    for (const auto& [kernel, time_ms, cell, row, column] : one.elites) {
      views.back().elites.push_back({kernel, time_ms, cell, row, column});
    }
  }
  return views;
}

}  // namespace kevo::requests
