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
  /// The problem as the archive has it.
  const AddedProblem& added(const api::ProblemRef& problem) const;
  /// Those that are named, each once, or else all; in the order of their names.
  std::vector<AddedProblem> added(const api::ProblemRefs& problems) const;

  /// The record of one of these kinds whose id begins with `start`.
  Id find_id(const std::string& start, const std::vector<RecordKind>& kinds,
             const std::string& hint) const;
  /// A kernel, an idea or a prompt. A problem stands for its champion.
  Id find_record(const api::ProblemRef& typed) const;
  Kernel find_kernel(const api::ProblemRef& typed) const;

  /// For long work that needs no device: `job` runs on another thread, and is told when kevod
  /// stops. What it returns then runs on the loop.
  void in_background(const Caller& caller, std::function<Task(const std::stop_token&)> job) const;
};

Error no_champion(const std::string& problem);

}  // namespace kevo::requests
