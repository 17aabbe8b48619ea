// Decides which problems are searched, and moves their work along. For the loop's thread only.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/config.hpp"
#include "daemon/protocol/folders.hpp"
#include "daemon/scheduling/event_log.hpp"
#include "daemon/scheduling/job_queue.hpp"
#include "daemon/scheduling/problem_registrar.hpp"
#include "daemon/scheduling/proposer.hpp"
#include "daemon/tools/tools.hpp"

namespace kevo {

/// A service searches every problem that is not paused, in its working hours; on demand, and
/// outside them, only those of a run are searched.
enum class Mode { service, on_demand };
constexpr auto names_of(Mode) {
  return std::array{"service", "on_demand"};
}

/// A client's `kevo run`.
struct Run {
  ProblemNames problems;
  std::optional<Clock::time_point> deadline;
  bool until_idle = false;
  bool screen_only = false;
  std::function<void()> on_end;
  bool finishing =
      false;  ///< No new call starts; the last replies are judged, and contenders confirmed.
};

class Scheduler {
 public:
  using RunId = std::uint64_t;

  /// `config` must outlive it.
  Scheduler(EventLoop& loop, Archive& archive, const Config& config, const Folders& folders,
            Mode mode, std::function<void(const Event&)> announce);

  Mode mode() const { return mode_; }
  SearchStore& store() { return store_; }
  Evaluators& evaluators() { return evaluators_; }
  JobQueue& queue() { return queue_; }
  PromptDispatcher& models() { return models_; }
  ProblemRegistrar& registrar() { return registrar_; }
  EventLog& events() { return events_; }
  /// The table is built on the scheduler, and joins it before the first turn.
  void use_tools(Tools& tools) {
    tools_ = &tools;
    models_.conversations().use_tools(tools);
  }
  Tools& tools() { return *tools_; }
  const std::map<RunId, Run>& runs() const { return runs_; }
  std::vector<WorkerStatus> workers() const { return evaluators_.workers(); }

  /// Takes up the prompts on disk, and what `next` changes; the caller then stores that in its
  /// config. Throws Error, having changed nothing, if either cannot be used.
  void reconfigure(const Config& next);

  void start_run(RunId id, Run run);
  void finish_run(RunId id);
  /// Its client has left, so `on_end` is not called.
  void drop_run(RunId id);

  /// Also gives whatever the judge failed on another try, and ends any backoff of spending.
  void resume(const std::string& problem);

  /// Call after queueing work, and at least once a second for deadlines and retries.
  void wake();

  /// Grows for as long as the scheduler gets to the end of its turns.
  std::uint64_t turns() const { return turns_; }
  /// Some problem has work, or a run.
  bool searching() const;

  /// "searching", "paused", "stopped" (there is no run), "off_hours", "yielding" (to another
  /// process on its GPU) or "blocked" (it cannot be judged here).
  std::string state(const std::string& problem) const;
  /// Nothing is left to do for it but wait.
  bool idle(const std::string& problem) const;
  std::vector<std::string> trouble(const std::string& problem) const;
  /// Why nothing at all is being done, such as a full disk; empty if all is well.
  const std::string& failure() const { return failure_; }

 private:
  bool wanted(const std::string& problem) const;
  bool finishing(const std::string& problem) const;
  bool screens_only(const std::string& problem) const;
  bool waits_for_idle(const std::string& problem) const;

  std::optional<WorkerStatus> obstacle(const std::string& problem) const;

  void stand_down();
  ProblemNames active_problems();
  void advance();
  bool awaits_models(const std::string& problem) const;
  bool conclude(const std::string& problem);
  void advance_runs();
  void fail(const std::exception& error);

  EventLoop& loop_;
  const Config& config_;
  const Folders& folders_;
  Mode mode_;
  EventLog events_;
  Signals signals_;
  SearchStore store_;
  Evaluators evaluators_;
  PromptDispatcher models_;
  ProblemRegistrar registrar_;
  JobQueue queue_;
  Proposer proposer_;
  Tools* tools_ = nullptr;
  std::map<RunId, Run> runs_;
  bool awake_ = false;
  bool off_hours_ = false;
  std::uint64_t turns_ = 0;
  std::string failure_;
  Clock::time_point halted_until_;
};

}  // namespace kevo
