// Decides when to open a new round of ideas: only while the models and the judge can take one.
#pragma once

#include <map>
#include <string>

#include "daemon/scheduling/job_queue.hpp"

namespace kevo {

class Proposer {
 public:
  Proposer(SearchStore& store, const PromptDispatcher& models, const JobQueue& queue,
           const SearchSettings& settings, const Signals& signals)
      : store_(store), models_(models), queue_(queue), settings_(settings), signals_(signals) {}

  /// For the models that kevod calls itself.
  void propose_to_models(const ProblemNames& problems);

  /// Keeps each exchange's `concurrency` rounds in progress on the problem.
  void propose_to_exchange(const std::string& problem);

  /// Why the problem's rounds are slowed or stopped. Or empty.
  std::string trouble(const std::string& problem) const;
  void end_backoff(const std::string& problem);

 private:
  SpendingRules rules() const;
  void announce_backoff(const std::string& problem);
  int prompts_per_round() const { return settings_.ideas * settings_.branches; }
  bool wants_ideas(const std::string& problem) const;
  int spare_capacity(const ProblemNames& problems) const;
  int rounds_in_progress(const std::string& problem, const std::string& model) const;

  SearchStore& store_;
  const PromptDispatcher& models_;
  const JobQueue& queue_;
  const SearchSettings& settings_;
  const Signals& signals_;
  std::map<std::string, Backoff::Cause> announced_;  ///< By problem.
};

}  // namespace kevo
