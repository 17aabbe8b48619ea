// What a DevicePool's callers and its workers share.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/judging/devices/worker_status.hpp"
#include "daemon/judging/priority.hpp"
#include "gpu/protocol/messages.hpp"
#include "util/process.hpp"

namespace kevo {

class DeviceWorker;

/// Times from devices of one type and driver are comparable, and no others.
inline bool same_device_type(const Environment& one, const Environment& other) {
  return one.device == other.device && one.driver == other.driver;
}

/// A caller's wait for a device. It lives on the caller's stack.
struct DeviceJob {
  const gpu::Request* request = nullptr;  ///< None asks only that the devices describe themselves.
  const Environment* device_type = nullptr;  ///< Of the device, if there is a request.
  std::string problem;
  Priority priority = Priority::request;
  bool fresh = false;  ///< For a process that has judged nothing else.

  DeviceWorker* taken_by = nullptr;
  Deadline awaited_until{};  ///< Till then one worker is getting a fresh process for it.
  std::optional<gpu::Response> response;
};

struct DeviceQueue {
  const gpu::WorkerLimits limits;
  const WorkerListener listener;

  std::mutex mutex;  ///< Guards the rest, the jobs themselves, and the workers.
  std::condition_variable_any changed;
  std::list<DeviceJob*> jobs;  ///< By priority, and then oldest first.
  bool closed = false;
};

}  // namespace kevo
