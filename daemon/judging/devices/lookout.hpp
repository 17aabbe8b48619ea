// Tells kevo's own processes on a GPU from strangers. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "daemon/judging/devices/nvml.hpp"
#include "util/process.hpp"

namespace kevo {

class Lookout {
 public:
  explicit Lookout(nvml::Card card) : card_(std::move(card)) {}

  /// The worker on this GPU, whose descendants are kevo's too; 0 once it has ended.
  void set_worker(pid_t worker);

  /// Who else computes there, in words; empty if nobody does, or has for a little while.
  std::string stranger();

 private:
  std::string look();
  void remember(pid_t own);

  const nvml::Card card_;
  std::mutex mutex_;
  pid_t worker_ = 0;
  std::map<pid_t, Deadline> own_;  ///< Kept a while: a context can outlast its process.
  std::string stranger_;
  Deadline clear_at_;
};

}  // namespace kevo
