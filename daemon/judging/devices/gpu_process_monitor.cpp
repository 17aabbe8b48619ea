#include "daemon/judging/devices/gpu_process_monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "daemon/judging/devices/process_tree.hpp"

namespace kevo {
namespace {

constexpr double own_memory_seconds = 3;

/// Random, so that two kevods that yield to each other do not come back together for ever.
double seconds_of_quiet() {
  std::random_device random;
  return std::uniform_real_distribution<double>(1, 3)(random);
}

}  // namespace

void GpuProcessMonitor::set_worker(pid_t worker) {
  const std::scoped_lock lock(mutex_);
  remember(worker_);
  worker_ = worker;
}

void GpuProcessMonitor::remember(pid_t own) {
  if (own != 0) own_[own] = seconds_from_now(own_memory_seconds);
}

std::string GpuProcessMonitor::foreign_process() {
  const std::scoped_lock lock(mutex_);
  if (std::string seen = look(); !seen.empty()) {
    foreign_process_ = std::move(seen);
    clear_at_ = seconds_from_now(seconds_of_quiet());
  } else if (Clock::now() >= clear_at_) {
    foreign_process_.clear();
  }
  return foreign_process_;
}

std::string GpuProcessMonitor::look() {
  const bool yielded = !foreign_process_.empty() && worker_ == 0;
  std::erase_if(own_, [&](const auto& own) { return yielded || Clock::now() > own.second; });
  remember(worker_);

  // Counted before each listing, so that one that ends in between is not taken for a foreign
  // process.
  const auto count_living = [&] {
    return std::ranges::count_if(own_, [](const auto& own) { return kill(own.first, 0) == 0; });
  };
  auto living = count_living();
  std::set<pid_t> listed = nvml::computing_on(card_);
  if (worker_ != 0 && listed.size() > 1) {
    for (const pid_t own : process_tree(worker_)) remember(own);
    living = std::max(living, count_living());
    const std::set<pid_t> still = nvml::computing_on(card_);
    std::erase_if(listed, [&](pid_t id) { return !still.contains(id); });
  }

  // In a container the driver may list our processes under the host's ids. So unless it lists one
  // under its own id, only more processes than we have prove a foreign process.
  const bool ids_are_ours = std::erase_if(listed, [&](pid_t id) { return own_.contains(id); }) > 0;
  if (std::ssize(listed) <= (ids_are_ours ? 0 : living)) return "";
  if (!ids_are_ours && living > 0) return "another process computes on this GPU";
  return fmt::format("process {} computes on this GPU", *listed.begin());
}

}  // namespace kevo
