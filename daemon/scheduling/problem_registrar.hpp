// Lets problems in, and makes sure that one is only judged in the context it was validated for.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/scheduling/evaluators.hpp"
#include "daemon/scheduling/search_store.hpp"

namespace kevo {

struct ProblemToAdd {
  Problem problem;
  bool built_in = false;
  std::optional<bool> seeds;  ///< Unless it is set, as the problem had it.
};

class ProblemRegistrar {
 public:
  /// Gets the reason, if it failed.
  using Done = std::function<void(const std::optional<std::string>& failure)>;

  ProblemRegistrar(SearchStore& store, Evaluators& evaluators, const Signals& signals)
      : store_(store), evaluators_(evaluators), signals_(signals) {}

  /// Validates those that are new to this context, judge or baseline. If one is unfit, none is
  /// added.
  void add(std::vector<ProblemToAdd> problems_to_add, Done done);

  /// Whether the added problem can be judged now. The first call starts finding out.
  bool ready(const std::string& problem);

  /// Why this machine cannot judge it; empty if it can, or if that is not known yet.
  std::string trouble(const std::string& problem) const;
  void forget_trouble(const std::string& problem);

  /// The devices or the baselines have changed, so `ready` is to find out anew.
  void reconsider(const std::string& problem);

 private:
  struct Registration;
  struct Readiness {
    bool ready = false;
    std::string trouble;
    Clock::time_point next_try;  ///< After trouble.
  };
  using Validated = std::function<void(const Validation&, const std::optional<std::string>&)>;

  void validate(const Problem& problem, Validated done);
  void validate_next(const std::shared_ptr<Registration>& registration);
  void enter(const ProblemToAdd& to_add, const Validation& validation);
  void revisit(const AddedProblem& added);

  SearchStore& store_;
  Evaluators& evaluators_;
  const Signals& signals_;
  std::map<std::string, Readiness> readiness_;
};

}  // namespace kevo
