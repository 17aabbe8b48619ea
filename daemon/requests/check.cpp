// The requests that use the judge and store nothing.
#include <algorithm>

#include "daemon/doctor/examinations.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"

namespace kevo::requests {
namespace {

/// Every stage, cheapest first. Throws Error if this machine cannot judge the problem.
api::Checked judge_in_full(Evaluator& evaluator, const Problem& problem, const Candidate& candidate,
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
  return {confirmed_view(problem, outcome), conditions_of(problem, validation)};
}

/// Takes the targets in turn; `found` has those that are done.
void probe(Backend& backend, const std::vector<Target>& targets, std::vector<api::Device> found,
           const CallerOf<std::vector<api::Device>>& caller) {
  if (found.size() == targets.size()) return caller.answer(found);
  const Target target = targets[found.size()];
  found.push_back({.environment = {.target = target}, .reason = backend.why_taken(target)});
  if (!found.back().reason.empty()) return probe(backend, targets, found, caller);
  backend.scheduler.evaluators().start(
      target, [&backend, targets, found, caller](Evaluator& judge) mutable -> Task {
        try {
          found.back() = {.environment = judge.environment(), .usable = true};
        } catch (const std::exception& error) {
          found.back().reason = error.what();
        }
        return [&backend, targets, found, caller] { probe(backend, targets, found, caller); };
      });
}

bool needs_gpu(Backend& backend) {
  return std::ranges::count(backend.config.judge.workers, Target::cuda, &WorkerGroup::target) > 0 ||
         std::ranges::any_of(backend.store().problems(), [](const auto& entry) {
           return entry.second.problem->target == Target::cuda && !entry.second.record.removed;
         });
}

doctor::Findings examine_the_rest(doctor::Findings findings, Evaluator& cpu, const Config& config,
                                  const Folders& folders) {
  findings.push_back(doctor::examine_sandbox(cpu));
  findings.push_back(doctor::examine_disk(folders.state));
  for (const ModelSettings& model : config.models) findings.push_back(doctor::examine_model(model));
  if (config.models.empty()) {
    findings.push_back({"models", api::Grade::warning,
                        "with none, the search only tunes knobs. Add one to " +
                            folders.config_file().string() + ", or use `kevo run --model NAME`"});
  }
  return findings;
}

}  // namespace

void check(Backend& backend, const api::Submission& request, const CallerOf<api::Checked>& caller) {
  const Problem problem = backend.resolve(request.problem).problem;
  const bool is_added = backend.store().problems().contains(problem.name);
  const ProblemRecord known =
      is_added ? backend.store().added(problem.name).record : ProblemRecord{};
  if (const std::string busy = backend.why_taken(problem.target); !busy.empty()) throw Error(busy);

  backend.scheduler.evaluators().start(
      problem, known.validation.environment, Priority::request,
      [problem, candidate = Candidate{request.source}, known, caller](Evaluator& evaluator) {
        return caller.attempt_off_loop(
            [&] { return caller.answering(judge_in_full(evaluator, problem, candidate, known)); });
      });
}

void devices(Backend& backend, const api::DevicesRequest& request,
             const CallerOf<std::vector<api::Device>>& caller) {
  probe(backend, request.targets, {}, caller);
}

void examine(Backend& backend, const api::NoMembers& /*request*/,
             const CallerOf<doctor::Findings>& caller) {
  Evaluators& judges = backend.scheduler.evaluators();
  const auto go_on = [&judges, caller, config = backend.config,
                      folders = backend.folders](const doctor::Findings& of_gpu) {
    judges.start(Target::cpu, [=](Evaluator& cpu) {
      return caller.answering(examine_the_rest(of_gpu, cpu, config, folders));
    });
  };
  judges.start(Target::cuda,
               [settings = backend.config.judge, programs = backend.folders.programs,
                needed = needs_gpu(backend), go_on](Evaluator& cuda) -> Task {
                 return std::bind_front(go_on,
                                        doctor::examine_gpu(cuda, settings, programs, needed));
               });
}

}  // namespace kevo::requests
