#pragma once

#include "daemon/loop/event_loop.hpp"
#include "util/descriptor.hpp"

namespace kevo::systemd {

/// Keeps the machine from suspending, by a lock from logind that ends with kevod.
class SleepInhibitor {
 public:
  /// Does not block. A refusal is logged once, and the search goes on without.
  void keep_awake(bool wanted);

 private:
  void acquire();

  bool wanted_ = false;
  Descriptor lock_;  ///< This and the next are the thread's.
  bool warned_ = false;
  ThreadPool thread_{1};
};

}  // namespace kevo::systemd
