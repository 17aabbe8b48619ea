// One call of a tool, from its checked arguments to its result. For the loop's thread only.
#pragma once

#include "daemon/tools/arguments.hpp"
#include "daemon/tools/device_check.hpp"

namespace kevo::tools {

class Call;

struct Tool {
  std::string name;
  std::string description;
  Parameters parameters;  ///< Besides `problem`.
  /// Ends with `answer`, `wait_until` or `off_loop`, as does each step after it. Whatever a step
  /// throws is the call's error.
  void (*run)(Call&) = nullptr;
  bool read_only = false;
  bool has_problem = true;
};

// Each from the file of its name.
std::vector<Tool> reading_tools();
std::vector<Tool> running_tools();
std::vector<Tool> tuning_tools();
std::vector<Tool> submitting_tools();

class Call {
 public:
  Call(EventLoop& loop, Scheduler& scheduler, DeviceCheck& devices, ToolCaller caller)
      : loop_(loop), scheduler_(scheduler), devices_(devices), caller_(std::move(caller)) {}

  Arguments arguments;
  api::Attribution by;
  std::vector<std::string> problems;  ///< Those that the caller may use.
  std::string problem;
  Id kernel;  ///< For the result.
  /// The next step, once, if the device turns out to be absent. It gets the error to throw.
  std::function<void(const std::exception_ptr&)> without_device;

  Scheduler& scheduler() const { return scheduler_; }
  SearchStore& store() const { return scheduler_.store(); }
  const Archive& archive() const { return store().archive(); }
  const AddedProblem& added() const { return store().added(problem); }
  /// The verdict that stands, if the kernel has been screened in the problem's context.
  std::optional<Judgement> verdict(const Id& id) const {
    return archive().standing(added().record.context, id);
  }
  /// 0 unless it is right.
  double time_ms(const Id& id) const;
  /// See DeviceCheck::ready.
  bool device_ready() const { return devices_.ready(problem); }

  void answer(const std::string& text) { finish({.text = text}); }
  /// `ready` is asked now, and then in every turn of the scheduler.
  void wait_until(std::function<bool()> ready, Task then);
  /// `work` runs on a thread of its own, and must not touch the call. What it returns is the next
  /// step.
  void off_loop(std::function<Task(Evaluator&, const AddedProblem&)> work);
  void progress(const std::string& text) const;

  // For the table.
  void attempt(const Task& step);
  void advance();
  bool finished() const { return finished_; }

 private:
  void finish(api::ToolResult result);

  EventLoop& loop_;
  Scheduler& scheduler_;
  DeviceCheck& devices_;
  ToolCaller caller_;
  std::function<bool()> ready_;
  Task then_;
  bool finished_ = false;
};

}  // namespace kevo::tools
