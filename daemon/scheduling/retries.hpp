#pragma once

#include <string>

#include "daemon/scheduling/event.hpp"

namespace kevo {

/// The judge's own failures on one piece of work, which is tried a few times and then set aside.
struct Retries {
  static constexpr int limit = 3;

  int failures = 0;
  Clock::time_point next_try;
  std::string reason;

  void note_failure(const std::string& why) {
    ++failures;
    next_try = Clock::now() + std::chrono::seconds(failures * failures);
    reason = why;
  }
  bool set_aside() const { return failures >= limit; }
  bool due() const { return !set_aside() && Clock::now() >= next_try; }
};

}  // namespace kevo
