// The requests that use the judge and store nothing.
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

/// Every stage, cheapest first. Throws Error if this machine cannot judge the problem.
Json judge_in_full(Evaluator& evaluator, const Problem& problem, const Candidate& candidate,
                   const ProblemRecord& known) {
  Validation validation{.environment = evaluator.environment()};
  const Build build = evaluator.compile(problem, candidate);
  Confirmation outcome;
  if (build.rejection) {
    outcome.judgement = *build.rejection;
  } else {
    const bool validated = context_id(problem, validation.environment) == known.context;
    validation = validated ? known.validation : evaluator.validate(problem);
    outcome.judgement = evaluator.measure(problem, build, {});
    if (outcome.judgement.verdict == Verdict::ok) {
      outcome = evaluator.confirm(problem, candidate, std::nullopt);
    }
  }
  Json view = confirmation_view(outcome);
  view.update(conditions_view(problem, validation));
  view["cases"] = cases_view(problem, outcome);
  return view;
}

/// A user who waits at the terminal is told, where the search would wait. Empty if one is free.
std::string why_taken(Context& context, Target target) {
  const auto worker = context.scheduler.judges().obstacle(target);
  if (!worker || worker->state != WorkerState::yielding) return "";
  return worker->name + " is taken: " + worker->detail +
         ". Try again once that has ended, or set yield = false under [judge] in kevo.toml";
}

Json unusable_view(const std::string& reason) {
  Json view = Environment{};
  view.update({{"usable", false}, {"reason", reason}});
  return view;
}

Json device_view(Evaluator& evaluator) {
  try {
    Json view = evaluator.environment();
    view.update({{"usable", true}, {"reason", ""}});
    return view;
  } catch (const std::exception& error) {
    return unusable_view(error.what());
  }
}

void probe(Context& context, std::vector<Target> targets, Json found, const Caller& caller) {
  if (targets.empty()) return caller.answer(found);
  const Target target = targets.front();
  targets.erase(targets.begin());
  if (const std::string busy = why_taken(context, target); !busy.empty()) {
    found.push_back(unusable_view(busy));
    found.back()["target"] = target;
    return probe(context, targets, found, caller);
  }
  context.scheduler.judges().start(target, Work::request,
                                   [&context, target, targets, found = std::move(found),
                                    caller](Evaluator& evaluator) mutable -> Task {
                                     found.push_back(device_view(evaluator));
                                     found.back()["target"] = target;
                                     return [&context, targets, found, caller] {
                                       probe(context, targets, found, caller);
                                     };
                                   });
}

}  // namespace

void check(Context& context, const Json& request, const Caller& caller) {
  const Problem problem = context.catalogue.find(request.at("problem")).problem;
  const Candidate candidate{.source = request.at("source")};
  const bool is_added = context.journal().problems().contains(problem.name);
  const ProblemRecord known =
      is_added ? context.journal().added(problem.name).record : ProblemRecord{};
  if (const std::string busy = why_taken(context, problem.target); !busy.empty()) throw Error(busy);

  context.scheduler.judges().start(
      problem, known.validation.environment, Work::request,
      [problem, candidate, known, caller](Evaluator& evaluator) -> Task {
        try {
          const Json view = judge_in_full(evaluator, problem, candidate, known);
          return [caller, view] { caller.answer(view); };
        } catch (const std::exception& error) {
          return [caller, why = std::string(error.what())] { caller.refuse(why); };
        }
      });
}

void devices(Context& context, const Json& request, const Caller& caller) {
  probe(context, request.value("targets", std::vector{Target::cuda, Target::cpu}), Json::array(),
        caller);
}

}  // namespace kevo::requests
