// When a problem's next round of prompts has to wait, because more spending is unlikely to pay.
#pragma once

#include <limits>
#include <string>

#include "util/clock.hpp"

namespace kevo {

/// The defaults suit models that cost nothing.
struct SpendingRules {
  double usd_without_gain = std::numeric_limits<double>::infinity();
  bool stop_at_floor = false;
};

struct Backoff {
  enum class Cause { none, near_floor, at_floor, no_ideas, no_gain };

  Cause cause = Cause::none;
  bool waits = false;  ///< No round may start now. The cause outlasts each wait.
  std::string reason;  ///< With the fix.
};

/// What a problem has spent since its best time last fell.
struct GainRecord {
  double best_ms = 0;  ///< At the last gain.
  double usd_before = 0;
  double usd_since = 0;
  int replies_since = 0;  ///< Those that were paid for.
  int slow_rounds = 0;    ///< Begun while it was stalled.
  Timestamp last_spent = 0;

  void spend(double usd, Timestamp now);
  /// Call with the best time whenever it may have changed.
  void follow(double time_ms);
  /// Starts the count again.
  void reset();
  bool stalled(const SpendingRules& rules) const;
  void note_round(const SpendingRules& rules, Timestamp now);
};

}  // namespace kevo
