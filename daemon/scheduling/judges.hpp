// This machine's Evaluators, and the threads on which their blocking calls are made. For the loop's
// thread only.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "daemon/judging/evaluator.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/scheduling/event.hpp"

namespace kevo {

/// Kinds of work have their own threads, so that a busy search never holds up a user's request.
enum class Work { judging, confirming, request };

class Judges {
 public:
  /// Runs on a pool and must not throw. What it returns then runs on the loop.
  using Job = std::function<Task(Evaluator&)>;

  /// `listener` is called on the loop.
  Judges(EventLoop& loop, JudgeSettings settings, std::filesystem::path programs,
         WorkerListener listener);

  /// On the largest model of device.
  void start(Target target, Work work, Job job);
  /// The search's work is done on exactly the model of `where`; a request's, there if it can be.
  void start(const Problem& problem, const Environment& where, Work work, Job job);

  /// Cuts the search's work on the problem short. Those jobs find their Evaluator `stopped`.
  void withdraw(const std::string& problem);

  /// Frees the devices that have no job: at once if their target is not `wanted`, else in a while.
  void release_unless(const std::set<Target>& wanted);

  /// Withdraws the search's work, fails the requests in progress, and starts afresh.
  void reconfigure(JudgeSettings settings);

  /// How many judging jobs keep the target busy.
  int slots(Target target);
  /// How many of those one model may have, so that it cannot starve the others while it waits.
  int slots(const Environment& where);

  /// Of the targets that have been used.
  std::vector<WorkerStatus> workers() const;
  /// Whether a worker has that model, or may turn out to.
  bool has_model(const Environment& where) const;
  /// If every worker of that model yields, is set aside or waits in a queue, the most hopeful.
  std::optional<WorkerStatus> obstacle(const Environment& where) const;
  /// The same, of all the target's workers.
  std::optional<WorkerStatus> obstacle(Target target);

 private:
  struct Bench {
    explicit Bench(Evaluator judge);
    /// Kills the workers, so that the jobs in progress end at once.
    ~Bench() { evaluator.shut_down(); }

    Evaluator evaluator;
    ThreadPool judging;
    ThreadPool confirming;
    ThreadPool requests{2};
  };

  struct Demand {
    int jobs = 0;
    Clock::time_point last_job;
  };

  Bench& bench(Target target);
  void post(Target target, Work work, Evaluator evaluator, Job job);

  EventLoop& loop_;
  JudgeSettings settings_;
  std::filesystem::path programs_;
  WorkerListener listener_;
  std::map<std::string, std::stop_source> searches_;  ///< By problem.
  std::map<Target, Demand> demand_;
  std::map<Target, Bench> benches_;  ///< Made on first use, so that a query never loads NVML.
};

}  // namespace kevo
