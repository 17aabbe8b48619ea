// What handlers work on, and how they find the problems and records that a request names. The
// look-ups throw Error, with a hint, if there is no such thing.
#pragma once

#include "daemon/protocol/methods.hpp"
#include "daemon/requests/caller.hpp"
#include "daemon/requests/hook.hpp"

namespace kevo::requests {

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
