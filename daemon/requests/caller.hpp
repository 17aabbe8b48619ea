// The client of one request, for a handler that answers later.
#pragma once

#include <functional>
#include <string>

#include "daemon/scheduling/scheduler.hpp"

namespace kevo::requests {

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

}  // namespace kevo::requests
