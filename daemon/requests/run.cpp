// `kevo run`: add, search until the time is up or nothing is left, and sum up.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/config/known_models.hpp"
#include "daemon/protocol/codec.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"

namespace kevo::requests {
namespace {

constexpr double max_seconds = 10 * 365 * 86'400.0;

/// The models and the budget that the run asks for.
Config config_for(Backend& backend, const api::RunRequest& request) {
  Config config = backend.config;
  if (request.budget_usd) {
    const double cap = backend.scheduler.models().spent_usd() + *request.budget_usd;
    config.budget.usd = std::min(cap, config.budget.usd.value_or(cap));
    config.budget.usd_from_flag = config.budget.usd == cap;
  }
  if (request.past_floor) config.budget.stop_at_floor = false;
  const ModelFlags flags{.name = request.model.value_or(""),
                         .price = request.price,
                         .effort = request.effort,
                         .headers = request.headers};
  config.models =
      models_for_run(config.models, flags, config.budget, KnownModels(backend.folders.data()));
  if (!request.turns) return config;
  if (*request.turns < 1 || *request.turns > max_turns) {
    throw Error(fmt::format("--turns must be from 1 to {}", max_turns));
  }
  for (ModelSettings& model : config.models) model.turns = static_cast<int>(*request.turns);
  return config;
}

/// All runs share one set of models, so only a run that has kevod to itself may choose it.
void connect_models(Backend& backend, const api::RunRequest& request) {
  Scheduler& scheduler = backend.scheduler;
  if (scheduler.mode() == Mode::on_demand && scheduler.runs().empty()) {
    const Config config = config_for(backend, request);
    scheduler.models().connect(config.models, config.budget);
  } else if (request.model || request.budget_usd || request.past_floor || request.turns) {
    throw Error(
        fmt::format("--turns, --model, --budget and --past-floor cannot change the search that "
                    "kevod is already running. Edit {} and reload it, leave them out, or end that "
                    "search with `kevo stop`",
                    backend.folders.config_file().string()));
  }
}

api::Summary run_summary(Backend& backend, const ProblemNames& names) {
  std::vector<AddedProblem> problems;
  for (const std::string& name : names) problems.push_back(backend.store().added(name));
  std::erase_if(problems, [](const AddedProblem& added) { return added.record.removed; });
  return summary_of(backend, problems);
}

void begin(Backend& backend, const api::RunRequest& request, const CallerOf<api::Summary>& caller,
           const std::vector<api::ProblemStatus>& added) {
  if (!caller.connected()) return;
  Run run{.until_idle = request.until_idle, .screen_only = request.screen_only};
  for (const api::ProblemStatus& problem : added) run.problems.push_back(problem.problem);
  if (request.seconds) {
    const std::chrono::duration<double> length(std::clamp(*request.seconds, 0.0, max_seconds));
    run.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(length);
  }
  run.on_end = [&backend, caller, names = run.problems] {
    caller.attempt([&] {
      // The answer waits for the hook, which an on-demand kevod would otherwise take with it.
      const api::Summary summary = run_summary(backend, names);
      backend.hook.fire("run_ended", summary, caller.answering(summary));
    });
  };

  connect_models(backend, request);  // again, since another run may have begun meanwhile
  backend.scheduler.start_run(caller.client, run);
  Json started = run_summary(backend, run.problems);
  started["kind"] = "started";
  caller.notify(started);
}

}  // namespace

void run(Backend& backend, const api::RunRequest& request, const CallerOf<api::Summary>& caller) {
  if (backend.scheduler.runs().contains(caller.client)) {
    throw Error("this connection already has a run. Open another");
  }
  connect_models(backend, request);  // a model that cannot be used must stop it before it adds
  add(backend, request.add, {caller, std::bind_front(begin, std::ref(backend), request, caller)});
}

api::Progress progress_of(Backend& backend, const Run& run) {
  api::Progress progress{.finishing = run.finishing,
                         .spent_usd = backend.scheduler.models().spent_usd(),
                         .budget_usd = backend.scheduler.models().budget().usd};
  for (const std::string& name : run.problems) {
    std::ranges::copy(backend.scheduler.queue().confirming(name),
                      std::back_inserter(progress.confirming));
    progress.idle = progress.idle && backend.scheduler.idle(name);
    progress.calls += backend.scheduler.models().calls_in_flight(name);
    const Counters counters = backend.archive().counters(backend.store().added(name).record);
    for (const auto& [verdict, count] : counters.verdicts) progress.judged += count;
  }
  for (const auto& [sequence, pending] : backend.store().jobs()) {
    progress.queued += std::ranges::count(run.problems, pending.kernel.problem);
  }
  for (const auto& [sequence, prompt] : backend.store().prompts()) {
    progress.open_prompts += std::ranges::count(run.problems, prompt.problem);
  }
  if (run.deadline) {
    const std::chrono::duration<double> left = *run.deadline - Clock::now();
    progress.seconds_left = std::max(left.count(), 0.0);
  }
  return progress;
}

}  // namespace kevo::requests
