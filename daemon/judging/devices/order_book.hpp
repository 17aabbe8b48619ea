// What a DevicePool's callers and its stations share.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/judging/devices/worker_status.hpp"
#include "gpu/protocol/messages.hpp"
#include "util/process.hpp"

namespace kevo {

class Station;

/// Times from devices of one model and driver are comparable, and no others.
inline bool same_model(const Environment& one, const Environment& other) {
  return one.device == other.device && one.driver == other.driver;
}

/// A caller's wait for a device. It lives on the caller's stack.
struct Order {
  const gpu::Request* request = nullptr;  ///< None asks only that the devices describe themselves.
  const Environment* model = nullptr;     ///< Of the device, if there is a request.
  std::string problem;
  bool fresh = false;  ///< For a process that has judged nothing else.

  Station* taken_by = nullptr;
  Deadline awaited_until{};  ///< Till then one station is getting a fresh process for it.
  std::optional<gpu::Response> response;
};

struct OrderBook {
  const gpu::WorkerLimits limits;
  const WorkerListener listener;

  std::mutex mutex;  ///< Guards the rest, the orders themselves, and the stations.
  std::condition_variable_any changed;
  std::list<Order*> orders;  ///< Oldest first.
  bool closed = false;
};

}  // namespace kevo
