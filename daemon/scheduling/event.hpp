#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "util/clock.hpp"
#include "util/id.hpp"
#include "util/names.hpp"

namespace kevo {

using ProblemNames = std::vector<std::string>;

enum class EventKind {
  validating,
  ideas,
  judged,
  fastest,
  confirming,
  confirmed,
  champion,
  withdrawn,
  trouble,
  recovered,
  yield,
  hours,
  restart
};
constexpr auto names_of(EventKind) {
  return std::array{"assessing", "ideas",    "judged",    "fastest", "confirming",
                    "confirmed", "champion", "withdrawn", "trouble", "recovered",
                    "yield",     "hours",    "restart"};
}

/// Something worth a line in the log and in `kevo run`.
struct Event {
  EventKind kind = EventKind::trouble;
  std::string problem;  ///< Empty if it concerns them all.
  Id kernel;
  std::string text;
  Timestamp when = 0;  ///< Set as it is announced.
};

/// How the scheduler's parts report to it, on the loop's thread.
struct Signals {
  std::function<void(const Event&)> announce;
  /// A model cannot be called or, with no cause, can be again.
  std::function<void(const std::string& model, const std::string& cause)> outage;
  /// Something has finished, so more may be ready to start.
  std::function<void()> wake;
  /// The problem's baselines are no longer those that it was validated with.
  std::function<void(const std::string& problem)> revalidate;
  /// A result could not be archived; its work is still queued.
  std::function<void(const std::exception&)> fail;
};

}  // namespace kevo
