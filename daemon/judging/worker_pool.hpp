#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gpu/protocol/worker_client.hpp"

namespace kevo {

/// Up to `size` warm workers of one kind, started when needed and replaced when they fail.
/// Thread-safe; callers are served in the order that they came.
class WorkerPool {
 public:
  WorkerPool(std::vector<std::string> command, int size);

  /// With `fresh`, in a process that has done nothing else. Throws Error for a Failure as well as
  /// for a worker that dies or falls silent.
  gpu::Response call(const gpu::Request& request, double timeout_seconds, bool fresh = false);

  void shut_down();

 private:
  struct Seat {
    std::unique_ptr<gpu::WorkerClient> worker;
    bool taken = false;
  };

  Seat& take_seat();
  void leave(Seat& seat);
  void start_worker(Seat& seat);
  void stop_worker(Seat& seat);

  std::vector<std::string> command_;
  std::mutex mutex_;
  std::condition_variable seat_freed_;
  std::vector<Seat> seats_;
  std::uint64_t tickets_issued_ = 0;
  std::uint64_t tickets_served_ = 0;
  bool shutting_down_ = false;
};

}  // namespace kevo
