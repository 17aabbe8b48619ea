#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "evo/types/event.hpp"

namespace kevo {

using ProblemNames = std::vector<std::string>;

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
