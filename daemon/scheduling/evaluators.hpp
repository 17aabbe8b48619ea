// This machine's Evaluator for each target, and a thread for each job that uses one. For the loop's
// thread only.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "daemon/judging/evaluator.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/scheduling/event.hpp"

namespace kevo {

class Evaluators {
 public:
  /// Runs on a thread of its own and must not throw. What it returns then runs on the loop.
  using Job = std::function<Task(Evaluator&)>;

  /// `listener` is called on the loop.
  Evaluators(EventLoop& loop, JudgeSettings settings, std::filesystem::path programs,
             WorkerListener listener);
  ~Evaluators() { shut_down(); }

  /// A request, on the largest type of device.
  void start(Target target, Job job);
  /// On exactly the type of device of `where`; a request, on another if that one is gone.
  void start(const Problem& problem, const Environment& where, Priority priority, Job job);

  /// For an agent who waits: on exactly that type, whether or not the problem is being searched.
  /// More is likely to follow, so the device is not freed at once.
  void start_awaited(const Environment& where, Priority priority, Job job);

  /// Cuts the problem's jobs short, but for requests. They find their Evaluator `cancelled`.
  void cancel(const std::string& problem);

  bool idle(Target target) { return pool(target).jobs == 0; }

  /// Frees the devices that have no job: at once if their target is not `wanted`, else in a while.
  void release_unless(const std::set<Target>& wanted);

  /// Cancels the search's work, fails the requests in progress, and starts afresh.
  void reconfigure(JudgeSettings settings);

  /// How many screenings keep the target busy.
  int slots(Target target);
  /// How many of those one type of device may have, so that it cannot starve the others while it
  /// waits.
  int slots(const Environment& where);

  /// Of the targets that have been used.
  std::vector<WorkerStatus> workers() const;
  /// Whether a worker has that type of device, or may turn out to.
  bool has_device(const Environment& where) const;
  /// If every worker of that type yields, is set aside or waits in a queue, the most hopeful.
  std::optional<WorkerStatus> obstacle(const Environment& where) const;
  /// The same, of all the target's workers.
  std::optional<WorkerStatus> obstacle(Target target);

 private:
  struct Pool {
    Evaluator evaluator;
    int jobs = 0;
    Clock::time_point last_job;
    bool serves_agent = false;
  };

  Pool& pool(Target target);
  void launch(Target target, Evaluator evaluator, Job job);
  /// Kills the workers, so that the jobs in progress end at once.
  void shut_down();

  EventLoop& loop_;
  JudgeSettings settings_;
  std::filesystem::path programs_;
  WorkerListener listener_;
  std::map<std::string, std::stop_source> searches_;  ///< By problem.
  std::map<Target, Pool> pools_;  ///< Made on first use, so that a query never loads NVML.
  std::map<std::uint64_t, std::jthread> threads_;
  std::uint64_t threads_started_ = 0;
};

}  // namespace kevo
