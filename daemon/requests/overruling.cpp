// The requests by which the user overrules the search, or has chosen kernels tested.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"

namespace kevo::requests {
namespace {

api::Overruled overruled(Backend& backend, const Kernel& kernel) {
  const AddedProblem& added = backend.store().added(kernel.problem);
  return {kernel_row(backend.archive(), added.record, kernel), champion_of(backend, added),
          backend.store().standings(kernel.problem)->withdrawals()};
}

void require_standing(Backend& backend, const Kernel& kernel) {
  const ProblemRecord& record = backend.store().added(kernel.problem).record;
  const api::KernelRow row = kernel_row(backend.archive(), record, kernel);
  if (row.verdict.value_or(Verdict::ok) == Verdict::ok) return;
  throw Error(fmt::format("{} is {}, with the verdict {}: {}", short_id(kernel.id),
                          row.withdrawn ? "withdrawn" : "not usable", name_of(*row.verdict),
                          first_error(row.reason, 300)));
}

/// `then` gets the outcome, unless the judge itself failed.
void run_for(Backend& backend, const Caller& caller, const Kernel& kernel,
             const std::optional<Kernel>& rival,
             const std::function<void(const Confirmation&)>& then) {
  const std::string busy = backend.why_taken(backend.store().added(kernel.problem).problem->target);
  if (!busy.empty()) throw Error(busy);
  backend.scheduler.queue().run_now(kernel, rival, [caller, then](const Evidence& evidence) {
    const Confirmation outcome = evidence.confirmation.value_or(Confirmation{*evidence.outcome()});
    if (outcome.judgement.verdict == Verdict::evaluator_error && !outcome.champion_failure) {
      return caller.refuse("the judge failed: " + outcome.judgement.reason);
    }
    caller.attempt([&] { then(outcome); });
  });
}

api::Raced race_view(const AddedProblem& added, const Id& id, const Id& rival,
                     const Confirmation& race) {
  const Judgement& outcome = race.champion_failure ? *race.champion_failure : race.judgement;
  api::Raced view{{race.gain.value_or(Interval{})},
                  id,
                  rival,
                  added.record.validation.environment.device,
                  std::nullopt,
                  outcome.verdict,
                  outcome.reason,
                  race.time_ms.value,
                  race.pairs};
  if (outcome.verdict != Verdict::ok) view.failed = race.champion_failure ? rival : id;
  for (std::size_t i = 0; i < race.cases.size(); ++i) {
    view.cases.push_back({{race.cases[i].gain.value_or(Interval{})}, case_view(*added.problem, i)});
  }
  return view;
}

}  // namespace

void once_confirmed(Backend& backend, const Kernel& kernel, const Caller& caller,
                    const Task& then) {
  require_standing(backend, kernel);
  const auto standings = backend.store().standings(kernel.problem);
  const Evidence* known = standings->confirmed(kernel.id);
  if (known != nullptr && !known->library_changed() && known->confirmation->wins_anything()) {
    return then();
  }
  run_for(backend, caller, kernel, std::nullopt, [&backend, kernel, then](const Confirmation&) {
    require_standing(backend, kernel);
    then();
  });
  caller.notify(Event{EventKind::confirming, kernel.problem, kernel.id,
                      "confirming " + short_id(kernel.id) + " first", wall_time()});
}

api::Overruled reject(Backend& backend, const api::OverruleRequest& request) {
  const Kernel kernel = backend.find_kernel(request.id);
  const bool rejected = backend.store().standings(kernel.problem)->rejected(source_id(kernel));
  if (request.undo && !rejected) throw Error(short_id(kernel.id) + " has not been rejected");
  if (request.undo == rejected) {
    backend.scheduler.queue().record(
        kernel,
        {.purpose = request.undo ? Purpose::unreject : Purpose::reject, .note = request.reason});
  }
  return overruled(backend, kernel);
}

void pin(Backend& backend, const api::OverruleRequest& request,
         const CallerOf<api::Overruled>& caller) {
  api::ProblemRef typed = request.id;
  if (request.undo && backend.names_problem(typed)) {
    const std::string& name = backend.added(typed).record.name;
    typed = {backend.store().standings(name)->pinned()};
    if (typed.name.empty()) throw Error("no kernel of " + name + " is pinned");
  }
  const Kernel kernel = backend.find_kernel(typed);
  const auto record = [&backend, caller, kernel, request] {
    if (request.undo == (backend.store().standings(kernel.problem)->pinned() == kernel.id)) {
      backend.scheduler.queue().record(kernel,
                                       {.purpose = request.undo ? Purpose::unpin : Purpose::pin});
    } else if (request.undo) {
      throw Error(short_id(kernel.id) + " is not pinned");
    }
    caller.answer(overruled(backend, kernel));
  };
  request.undo ? record() : once_confirmed(backend, kernel, caller, record);
}

void race(Backend& backend, const api::RaceRequest& request, const CallerOf<api::Raced>& caller) {
  const Kernel kernel = backend.find_kernel(request.id);
  const Kernel rival = backend.find_kernel(request.rival.value_or(api::ProblemRef{kernel.problem}));
  if (kernel.problem != rival.problem) {
    throw Error(fmt::format("one kernel is for {} and the other for {}. Give two of one problem",
                            rival.problem, kernel.problem));
  }
  if (kernel.id == rival.id)
    throw Error(short_id(kernel.id) + " would race itself. Give two kernels");
  for (const Kernel& each : {kernel, rival}) {
    // One that the user has rejected may still be worth comparing.
    if (!backend.store().standings(each.problem)->rejected(source_id(each)))
      require_standing(backend, each);
  }
  run_for(backend, caller, kernel, rival,
          [caller, kernel, rival,
           added = backend.store().added(kernel.problem)](const Confirmation& outcome) {
            caller.answer(race_view(added, kernel.id, rival.id, outcome));
          });
}

}  // namespace kevo::requests
