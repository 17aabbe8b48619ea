// A target's devices. Each has one worker, which is its lease. Thread-safe; calls block, and are
// served in the order that they came.
#pragma once

#include <list>
#include <stop_token>

#include "daemon/judging/devices/station.hpp"

namespace kevo {

class DevicePool {
 public:
  /// Starts no worker until one is needed.
  DevicePool(std::vector<DeviceSpec> devices, gpu::WorkerLimits limits, WorkerListener listener);
  ~DevicePool();

  /// Describes the model that the problem is to be judged on: `before` if that is still to be had,
  /// and else the largest. Throws Error, with the cure, if no device works.
  Environment choose(const std::string& problem, const Environment& before);

  /// Has a device of the order's model answer it. The order waits while those yield, and is done
  /// again if a stranger came meanwhile. While they are all set aside, it waits only if it can be
  /// stopped. Throws Error for a Failure, for a worker that dies, and when it is stopped.
  gpu::Response call(Order order, const std::stop_token& stop);

  /// Those that are, or may turn out to be, of this model; with none given, all.
  std::vector<WorkerStatus> status(const Environment* model = nullptr);

  /// Ends the workers, unless an order waits for one. They start again when needed.
  void release();
  void shut_down();

 private:
  using Stations = std::vector<Station*>;
  using Lock = std::unique_lock<std::mutex>;

  Stations stations_for(const std::string& problem);
  Stations stations_of(const Environment& model);
  void wait_for_response(Lock& lock, Order& order, const std::stop_token& stop);
  void watch(const std::stop_token& stop);

  OrderBook book_;
  std::list<Station> stations_;
  std::jthread watcher_;
};

}  // namespace kevo
