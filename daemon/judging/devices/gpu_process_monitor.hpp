// Tells kevo's own processes on a GPU from foreign processs. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "util/nvml.hpp"
#include "util/process.hpp"

namespace kevo {

class GpuProcessMonitor {
 public:
  explicit GpuProcessMonitor(nvml::Card card) : card_(std::move(card)) {}

  /// The worker on this GPU, whose descendants are kevo's too; 0 once it has ended.
  void set_worker(pid_t worker);

  /// Who else computes there, in words; empty if nobody does, or has for a little while.
  std::string foreign_process();

 private:
  std::string look();
  void remember(pid_t own);

  const nvml::Card card_;
  std::mutex mutex_;
  pid_t worker_ = 0;
  std::map<pid_t, Deadline> own_;  ///< Kept a while: a context can outlast its process.
  std::string foreign_process_;
  Deadline clear_at_;
};

}  // namespace kevo
