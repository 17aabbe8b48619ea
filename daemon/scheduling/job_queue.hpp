// Decides what the devices do next, and archives what comes of it. Screenings wait on disk;
// confirmations and audits follow from the evidence, and so need no record of their own.
#pragma once

#include <map>
#include <set>

#include "daemon/scheduling/evaluators.hpp"
#include "daemon/scheduling/prompt_dispatcher.hpp"
#include "daemon/scheduling/run_job.hpp"

namespace kevo {

class JobQueue {
 public:
  /// Gets the job's evidence once that is archived, or an `evaluator_error` that says why not.
  using Done = std::function<void(const Evidence&)>;

  JobQueue(SearchStore& store, Evaluators& evaluators, const PromptDispatcher& models,
           const Signals& signals)
      : store_(store), evaluators_(evaluators), models_(models), signals_(signals) {}

  /// Starts as many of these problems' screenings and confirmations as there is room for.
  void advance(const ProblemNames& problems);
  /// While this is set, the problem gets no tuning, confirmation or audit that nobody asks for.
  void screen_only(const std::string& problem, bool only) { states_[problem].screens_only = only; }
  /// Starts an audit of one of the problem's champions, if one is due and the devices are idle.
  void audit(const std::string& problem);
  /// For a problem whose search has stopped. Returns true once its best kernel has had its
  /// confirmation.
  bool conclude(const std::string& problem);

  /// For a user who waits: a confirmation against the baseline alone, or with a `rival` a race.
  /// Goes ahead of all other jobs.
  void run_now(const Kernel& kernel, const std::optional<Kernel>& rival, Done done);
  /// For an agent who waits. Each starts the job as soon as it may, even if the problem is not
  /// being searched, so call it until the evidence is there. Throws Error once the judge has given
  /// up.
  void hurry_screening(const QueuedJob& job);
  void hurry_confirmation(const Kernel& kernel);
  /// Archives evidence that is no screening, and announces what it changes.
  void record(const Kernel& kernel, const Evidence& evidence);

  /// No screening of it runs, waits, or was worth starting at the last `advance`.
  bool drained(const std::string& problem) const;
  /// It is drained, and no confirmation runs or waits either.
  bool idle(const std::string& problem) const;
  /// The screenings that wait or run, but for those of spare priority and those set aside.
  std::vector<const QueuedJob*> backlog(const std::string& problem) const;
  std::vector<Id> confirming(const std::string& problem) const;
  /// The judge has failed so often in a row that the problem gets no work for a while.
  bool resting(const std::string& problem) const;
  std::vector<std::string> trouble(const std::string& problem) const;
  void forget_trouble(const std::string& problem) { states_[problem].trouble = {}; }

 private:
  /// A kernel, and `screen`, `confirm` or `audit`.
  using JobKey = std::pair<Id, Purpose>;

  /// The judge's own failures, which are never a kernel's verdict.
  struct Failures {
    int count = 0;
    Clock::time_point next_try;
    std::string reason;
  };
  struct Trouble {
    std::map<JobKey, Failures> jobs;
    Failures in_a_row;
  };
  struct ProblemState {
    std::set<JobKey> running;
    Trouble trouble;
    bool screens_only = false;
    bool tuned_out = false;
    bool concluded = false;
    std::optional<Clock::time_point> contender_since;
  };

  void fill_slots(Target target, ProblemNames problems);
  const QueuedJob* next_screening(const ProblemNames& problems) const;
  std::optional<Id> next_contender(const std::string& problem) const;
  void confirm_when_due(const std::string& problem);
  JobInputs confirmation_of(const Kernel& kernel) const;

  void start(const JobInputs& job, std::function<void(const JobResult&)> finish);
  void start_screening(const QueuedJob& job, bool awaited = false);
  void start_confirmation(const std::string& problem, const Id& kernel, bool concluding,
                          bool awaited = false);
  void record_test(const JobInputs& job, const Evidence& evidence);
  void announce(const Kernel& kernel, const Evidence& evidence, const Standings& before);
  void note_failure(const JobInputs& job, const std::string& reason);

  int running(const std::string& problem, Purpose purpose) const;
  bool set_aside(const std::string& problem, const JobKey& key) const;
  void throw_if_set_aside(const std::string& problem, const JobKey& key) const;
  bool may_start(const std::string& problem, const JobKey& key) const;

  SearchStore& store_;
  Evaluators& evaluators_;
  const PromptDispatcher& models_;
  const Signals& signals_;
  mutable std::map<std::string, ProblemState> states_;  ///< By problem, made on first use.
};

}  // namespace kevo
