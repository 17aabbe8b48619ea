// A target's devices. Each has one worker, which is its lease. Thread-safe; calls block, and are
// served by priority.
#pragma once

#include <list>
#include <stop_token>

#include "daemon/judging/devices/device_worker.hpp"

namespace kevo {

class DevicePool {
 public:
  /// Starts no worker until one is needed.
  DevicePool(std::vector<DeviceSpec> devices, gpu::WorkerLimits limits, WorkerListener listener);
  ~DevicePool();

  /// Describes the type that the problem is to be judged on: `before` if that is still to be had,
  /// and else the largest. Throws Error, with the fix, if no device works.
  Environment choose(const std::string& problem, const Environment& before);

  /// Has a device of the job's type answer it. The job waits while those yield, and is done
  /// again if a foreign process came meanwhile. While they are all set aside, it waits only if it
  /// can be stopped. Throws Error for a Failure, for a worker that dies, and when it is stopped.
  gpu::Response call(DeviceJob job, const std::stop_token& stop);

  /// Those that are, or may turn out to be, of this type; with none given, all.
  std::vector<WorkerStatus> status(const Environment* device_type = nullptr);

  /// Ends the workers, unless a job waits for one. They start again when needed.
  void release();
  void shut_down();

 private:
  using DeviceWorkers = std::vector<DeviceWorker*>;
  using Lock = std::unique_lock<std::mutex>;

  DeviceWorkers workers_for(const std::string& problem);
  DeviceWorkers workers_of(const Environment& device_type);
  void wait_for_response(Lock& lock, DeviceJob& job, const std::stop_token& stop);
  void watch(const std::stop_token& stop);

  DeviceQueue queue_;
  std::list<DeviceWorker> workers_;
  std::jthread watcher_;
};

}  // namespace kevo
