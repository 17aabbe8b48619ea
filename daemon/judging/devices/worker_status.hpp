#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "evo/types/problem.hpp"

namespace kevo {

/// `starting` includes a wait in a launcher's queue.
enum class WorkerState { stopped, starting, idle, busy, yielding, set_aside };
constexpr auto names_of(WorkerState) {
  return std::array{"stopped", "starting", "idle", "busy", "yielding", "set_aside"};
}

struct WorkerStatus {
  Target target = Target::cuda;
  std::string name;    ///< "cuda0"
  std::string device;  ///< Its model, once that is known.
  WorkerState state = WorkerState::stopped;
  std::string detail;  ///< The problem if it is busy; otherwise what hinders it, if anything does.
  std::int64_t evaluations = 0;
};

/// Told, on any thread, when a worker yields or is set aside, and when it is back. It must not call
/// the Evaluator.
using WorkerListener = std::function<void(const WorkerStatus&)>;

}  // namespace kevo
