// The requests that only read. Each does a bounded amount of work, whatever the archive holds.
#include <unistd.h>

#include <algorithm>

#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"

namespace kevo::requests {
namespace {

api::KernelDetails kernel_details(Backend& backend, const Kernel& kernel) {
  const Archive& archive = backend.archive();
  const auto& [record, problem] = backend.store().added(kernel.problem);
  api::KernelDetails details{kernel_row(archive, record, kernel),
                             conditions_of(*problem, record.validation), kernel.candidate.source,
                             if_set(kernel.prompt)};
  if (const auto prompt = details.prompt ? archive.prompt(kernel.prompt) : std::nullopt) {
    details.prompt_text = prompt->text();
    details.reply = archive.reply(prompt->id);
  }
  if (const auto judgement = archive.standing(record.context, kernel.id)) {
    details.errors = {judgement->errors.begin(), judgement->errors.end()};
    details.measurement = judgement->measurement;
    details.stage_ms = judgement->stage_ms;
  }
  if (const auto confirmation = archive.standings(record)->confirmation(kernel.id)) {
    details.confirmation = confirmed_view(*problem, *confirmation);
  }
  for (const ProblemRecord& other : archive.contexts(record.name)) {
    const api::KernelRow there = kernel_row(archive, other, kernel);
    if (other.context == record.context || !there.verdict) continue;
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
  for (const Event& event : backend.scheduler.recent_events()) {
    if (request.problems.empty() || event.problem.empty() ||
        std::ranges::count(status.problems, event.problem, &api::ProblemStatus::problem) > 0) {
      status.events.push_back(event_view(event));
    }
  }
  return status;
}

api::Champion best(Backend& backend, const api::OneProblem& request) {
  const AddedProblem& added = backend.added(request.problem);
  if (auto champion = champion_of(backend, added)) return std::move(*champion);
  throw no_champion(added.record.name);
}

api::Record show(Backend& backend, const api::OneRecord& request) {
  const Archive& archive = backend.archive();
  const Id id = backend.find_record(request.id);
  const auto bundle = archive.loaded_from(id);
  if (const auto kernel = archive.kernel(id)) {
    return {.kind = "kernel", .kernel = kernel_details(backend, *kernel), .loaded_from = bundle};
  }
  if (const auto idea = archive.idea(id))
    return {.kind = "idea", .idea = *idea, .loaded_from = bundle};
  const Prompt prompt = archive.prompt(id).value();
  return {.kind = "prompt",
          .prompt = {id, "prompt", prompt.problem, prompt.model, prompt.text(), archive.reply(id)},
          .loaded_from = bundle};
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
