// What handlers work on, and how they find the problems and records that a request names. The
// look-ups throw Error, with a hint, if there is no such thing.
#pragma once

#include <functional>
#include <string>

#include "daemon/protocol/methods.hpp"
#include "daemon/requests/hook.hpp"
#include "daemon/scheduling/scheduler.hpp"

namespace kevo::requests {

/// The client of one request, for a handler that answers later.
struct Caller {
  Scheduler::RunId client = 0;
  std::function<void(const Json& result)> send_result;
  std::function<void(const std::string& error)> refuse;
  std::function<void(const Json& event)> notify;
  /// Passes these problems' events on until the request is answered.
  std::function<void(const ProblemNames&)> follow;
  std::function<bool()> connected;

  /// Runs `task`, and refuses the request with what it throws.
  void attempt(const Task& task) const;
  /// For another thread: runs `work` there, and returns the rest of the job, for the loop. What
  /// either part throws refuses the request.
  Task attempt_off_loop(const std::function<Task()>& work) const;
};

/// The request ends with one call of `answer` or `refuse`, on the loop.
template <class Result>
struct CallerOf : Caller {
  std::function<void(const Result&)> answer;

  Task answering(Result result) const { return std::bind_front(answer, std::move(result)); }
};

struct Backend {
  const Folders& folders;
  const Config& config;
  Scheduler& scheduler;
  Hook& hook;
  EventLoop& loop;
  ThreadPool& background;

  SearchStore& store() const { return scheduler.store(); }
  const Archive& archive() const { return scheduler.store().archive(); }

  /// The problem as it is now, added or not.
  ProblemToAdd resolve(const api::ProblemRef& problem) const;
  /// The archive's problem of that name, whatever its version, and even if it is removed.
  const AddedProblem& named(const api::ProblemRef& problem) const;
  /// The same, but neither a removed problem nor a folder that has changed since it was added.
  const AddedProblem& added(const api::ProblemRef& problem) const;
  /// Those that are named, each once, or else all but the removed; in the order of their names.
  std::vector<AddedProblem> added(const api::ProblemRefs& problems) const;
  ProblemNames names(const api::ProblemRefs& problems) const;

  /// The record of one of these kinds whose id begins with `start`.
  Id find_id(const std::string& start, const std::vector<RecordKind>& kinds,
             const std::string& hint) const;
  /// Whether it stands for a problem where an id could stand too.
  bool names_problem(const api::ProblemRef& typed) const;
  /// A kernel, an idea or a prompt. A problem stands for its champion.
  Id find_record(const api::ProblemRef& typed) const;
  Kernel find_kernel(const api::ProblemRef& typed) const;

  /// A user who waits at the terminal is told, where the search would wait. Empty if a device is
  /// free.
  std::string why_taken(Target target) const;

  /// For long work that needs no device: `job` runs on another thread, and is told when kevod
  /// stops. What it returns then runs on the loop.
  void in_background(const Caller& caller, std::function<Task(const std::stop_token&)> job) const;
};

}  // namespace kevo::requests
