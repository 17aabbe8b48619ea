// The user's command for a new champion, a withdrawal and the end of a run. One runs at a time.
#pragma once

#include <atomic>

#include "daemon/scheduling/scheduler.hpp"
#include "evo/types/json.hpp"

namespace kevo::requests {

class Hook {
 public:
  /// Reads `config` at each firing, so a reload counts.
  Hook(EventLoop& loop, const Config& config, Scheduler& scheduler)
      : loop_(loop), config_(config), scheduler_(scheduler) {}
  /// Kills the one that runs, and drops the rest.
  ~Hook() { ending_ = true; }

  /// Gives the command `facts`, with `event` among them. `then` runs on the loop once it has ended,
  /// or at once if there is none. Its failure is announced, and changes nothing else.
  void fire(const std::string& event, Json facts, Task then = {});

 private:
  EventLoop& loop_;
  const Config& config_;
  Scheduler& scheduler_;
  std::atomic<bool> ending_ = false;
  ThreadPool thread_{1};
};

}  // namespace kevo::requests
