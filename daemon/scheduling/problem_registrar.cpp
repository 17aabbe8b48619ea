#include "daemon/scheduling/problem_registrar.hpp"

#include <utility>

namespace kevo {

namespace {

/// Whether the record's validation still holds on this machine.
bool is_current(const ProblemRecord& record, const Problem& problem, Evaluator& evaluator) {
  if (context_id(problem, evaluator.environment()) != record.context ||
      record.judge_version != judge_version) {
    return false;
  }
  const bool uses_installed_code = std::ranges::any_of(problem.files, [](const auto& file) {
    return file.first.starts_with("baseline.") || file.first == "reference.py";
  });
  const Validation& known = record.validation;
  // The record may be of listed baselines that the problem no longer has.
  const bool had_listed = known.baselines.size() > 1 || known.baseline != plain_reference_name ||
                          !known.missing_baselines.empty();
  if (!uses_installed_code && problem.baselines.empty() && !had_listed) return true;
  const Validation installed = evaluator.installed_baselines(problem);
  return baseline_version(installed) == baseline_version(known) &&
         installed.missing_baselines == known.missing_baselines;
}

}  // namespace

struct ProblemRegistrar::Registration {
  std::vector<ProblemToAdd> problems_to_add;
  std::vector<Validation> validations;
  Done done;
};

void ProblemRegistrar::add(std::vector<ProblemToAdd> problems_to_add, Done done) {
  validate_next(std::make_shared<Registration>(
      Registration{.problems_to_add = std::move(problems_to_add), .done = std::move(done)}));
}

void ProblemRegistrar::validate_next(const std::shared_ptr<Registration>& registration) {
  const std::size_t next = registration->validations.size();
  if (next < registration->problems_to_add.size()) {
    validate(registration->problems_to_add[next].problem,
             [this, registration](const Validation& validation, const auto& failure) {
               if (failure) return registration->done(failure);
               registration->validations.push_back(validation);
               validate_next(registration);
             });
    return;
  }
  try {
    for (std::size_t i = 0; i < next; ++i) {
      enter(registration->problems_to_add[i], registration->validations[i]);
    }
  } catch (const std::exception& error) {
    return registration->done(error.what());
  }
  registration->done(std::nullopt);
  signals_.wake();
}

void ProblemRegistrar::validate(const Problem& problem, Validated done) {
  const auto found = store_.problems().find(problem.name);
  const ProblemRecord known =
      found != store_.problems().end() ? found->second.record : ProblemRecord{};
  if (known.version != problem.version) {
    signals_.announce({.kind = EventKind::validating,
                       .problem = problem.name,
                       .text = "testing the problem and timing its baseline"});
  }
  evaluators_.start(problem, known.validation.environment, Priority::request,
                    [problem, known, done = std::move(done)](Evaluator& evaluator) -> Task {
                      try {
                        const Validation validation = is_current(known, problem, evaluator)
                                                          ? known.validation
                                                          : evaluator.validate(problem);
                        return [done, validation] { done(validation, std::nullopt); };
                      } catch (const std::exception& error) {
                        return [done, failure = std::string(error.what())] { done({}, failure); };
                      }
                    });
}

void ProblemRegistrar::enter(const ProblemToAdd& to_add, const Validation& validation) {
  const Problem& problem = to_add.problem;
  const auto found = store_.problems().find(problem.name);
  ProblemRecord record = found != store_.problems().end()
                             ? found->second.record
                             : ProblemRecord{.name = problem.name, .added = wall_time()};
  record.version = problem.version;
  record.context = context_id(problem, validation.environment);
  record.validation = validation;
  record.judge_version = judge_version;
  record.removed = false;
  record.built_in = to_add.built_in;
  record.seeds = to_add.seeds.value_or(record.seeds);
  store_.enter(record, problem);
  readiness_[problem.name] = {.ready = true};
}

bool ProblemRegistrar::ready(const std::string& problem) {
  const auto [readiness, is_new] = readiness_.try_emplace(problem);
  Readiness& known = readiness->second;
  if (is_new || (!known.trouble.empty() && Clock::now() >= known.next_try)) {
    known.next_try = Clock::time_point::max();
    revisit(store_.added(problem));
  }
  return known.ready;
}

/// The archive may have been written on another machine, or before a driver upgrade.
void ProblemRegistrar::revisit(const AddedProblem& added) {
  validate(*added.problem, [this, added](const Validation& validation, auto failure) {
    const std::string& name = added.record.name;
    if (readiness_[name].ready || store_.added(name).record.removed)
      return;  // an `add` got there first, maybe with a newer version
    try {
      if (!failure)
        enter({.problem = *added.problem, .built_in = added.record.built_in}, validation);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    if (failure) {
      readiness_[name].next_try = Clock::now() + std::chrono::minutes(5);
      if (std::exchange(readiness_[name].trouble, *failure) != *failure) {
        signals_.announce({.kind = EventKind::trouble, .problem = name, .text = *failure});
      }
    }
    signals_.wake();
  });
}

std::string ProblemRegistrar::trouble(const std::string& problem) const {
  const auto found = readiness_.find(problem);
  return found != readiness_.end() ? found->second.trouble : "";
}

void ProblemRegistrar::forget_trouble(const std::string& problem) {
  if (!trouble(problem).empty()) readiness_.erase(problem);
}

void ProblemRegistrar::reconsider(const std::string& problem) {
  readiness_.erase(problem);
}

}  // namespace kevo
