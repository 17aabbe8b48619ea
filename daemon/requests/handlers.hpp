// One function for each request; docs/operating.md has their members. All run on the loop's thread
// and throw Error for a request that cannot be met.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "daemon/requests/catalogue.hpp"
#include "daemon/requests/hook.hpp"
#include "daemon/scheduling/scheduler.hpp"
#include "evo/types/json.hpp"

namespace kevo::requests {

struct Context {
  const Folders& folders;
  const Config& config;
  Scheduler& scheduler;
  Hook& hook;
  Catalogue catalogue;
  /// For long work that needs no device. The job must not throw; what it returns runs on the loop.
  std::function<void(std::function<Task()> job)> in_background;

  Journal& journal() { return scheduler.journal(); }
  const Archive& archive() { return scheduler.journal().archive(); }
};

/// For a request that is answered later, by one call of `answer` or `refuse`.
struct Caller {
  Scheduler::RunId client = 0;
  std::function<void(const Json& result)> answer;
  std::function<void(const std::string& error)> refuse;
  std::function<void(const Json& event)> notify;
  /// Passes these problems' events on until the request is answered.
  std::function<void(const ProblemNames&)> follow;
  std::function<bool()> connected;

  /// Answers with what `result` returns, or refuses with what it throws.
  void conclude(const std::function<Json()>& result) const;
};

using Handler = void (*)(Context&, const Json& request, const Caller&);
/// By the request's `command`.
using Handlers = std::map<std::string, Handler>;

/// The Handler for a function that returns its answer.
template <auto Answer>
void at_once(Context& context, const Json& request, const Caller& caller) {
  caller.answer(Answer(context, request));
}

Handlers all_handlers();

// Groups of them, each from the file of its name.
Handlers query_handlers();
Handlers reporting_handlers();
Handlers export_handlers();
Handlers archive_handlers();

// steering.cpp
Json pause(Context& context, const Json& request);
Json resume(Context& context, const Json& request);
Json ask(Context& context, const Json& request);
Json tell(Context& context, const Json& request);
void add(Context& context, const Json& request, const Caller& caller);
void submit(Context& context, const Json& request, const Caller& caller);
void suggest(Context& context, const Json& request, const Caller& caller);

// run.cpp
void run(Context& context, const Json& request, const Caller& caller);
Json progress_event(Context& context, const Run& run);

// doctor.cpp
void examine(Context& context, const Json& request, const Caller& caller);

// check.cpp
void check(Context& context, const Json& request, const Caller& caller);
void devices(Context& context, const Json& request, const Caller& caller);

}  // namespace kevo::requests
