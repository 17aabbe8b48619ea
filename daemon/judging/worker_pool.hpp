#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "daemon/judging/priority.hpp"
#include "gpu/protocol/worker_client.hpp"

namespace kevo {

/// Up to `size` warm workers of one kind, started when needed and replaced when they fail.
/// Thread-safe; callers are served by priority, and then in the order that they came.
class WorkerPool {
 public:
  WorkerPool(std::vector<std::string> command, int size);

  /// Throws Error for a Failure as well as for a worker that dies or falls silent.
  gpu::Response call(const gpu::Request& request, double timeout_seconds, Priority priority);

  void shut_down();

 private:
  struct Seat {
    std::unique_ptr<gpu::WorkerClient> worker;
    bool taken = false;
  };

  Seat& take_seat(Priority priority);
  void leave(Seat& seat);
  void start_worker(Seat& seat);
  void stop_worker(Seat& seat);

  std::vector<std::string> command_;
  std::mutex mutex_;
  std::condition_variable seat_freed_;
  std::vector<Seat> seats_;
  std::multiset<Priority> waiting_;
  bool shutting_down_ = false;
};

}  // namespace kevo
