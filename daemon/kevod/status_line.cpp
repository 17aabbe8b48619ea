#include "daemon/kevod/status_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"

namespace kevo {

std::string status_line(Scheduler& scheduler) {
  if (!scheduler.failure().empty()) return "halted: " + scheduler.failure();
  const SearchStore& store = scheduler.store();
  std::map<std::string, int> problems;
  std::int64_t kernels = 0;
  for (const auto& [name, added] : store.problems()) {
    if (added.record.removed) continue;
    ++problems[scheduler.state(name)];
    kernels += store.archive().counters(added.record).kernels;
  }
  if (problems.empty()) return "no problem has been added";
  std::vector<std::string> states;
  states.reserve(problems.size());
  for (const auto& [state, count] : problems) states.push_back(fmt::format("{} {}", count, state));
  const std::vector<WorkerStatus> workers = scheduler.workers();
  return fmt::format("{}; {} of {} busy; {}; ${:.2f} spent", fmt::join(states, ", "),
                     std::ranges::count(workers, WorkerState::busy, &WorkerStatus::state),
                     counted(std::ssize(workers), "worker"), counted(kernels, "kernel"),
                     scheduler.models().spent_usd());
}

}  // namespace kevo
