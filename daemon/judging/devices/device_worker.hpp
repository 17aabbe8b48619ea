// One device, its disposable worker, and the thread that looks after them. It takes a job only
// once its worker is ready, so one that is failing or waits in a launcher's queue holds up nothing.
// Call every member but `watch` with the queue's mutex held.
#pragma once

#include <memory>
#include <thread>

#include "daemon/judging/devices/device_list.hpp"
#include "daemon/judging/devices/device_queue.hpp"
#include "daemon/judging/devices/gpu_process_monitor.hpp"
#include "gpu/protocol/worker_client.hpp"

namespace kevo {

class DeviceWorker {
 public:
  /// Construct and destroy it without the mutex, and close the queue before it ends.
  DeviceWorker(DeviceSpec spec, DeviceQueue& queue);

  const DeviceSpec& spec() const { return spec_; }
  /// As of its last health check.
  const std::optional<Environment>& description() const { return description_; }
  bool may_be(const Environment& device_type) const;
  WorkerStatus status() const;

  /// Why it is set aside; empty if it is not.
  const std::string& fault() const { return fault_; }
  bool failed_since(Clock::time_point time) const;
  void retry_now() { retry_at_ = {}; }

  /// Ends the worker. A job in progress goes back into the queue.
  void end_process();

  /// Looks for other processes on the GPU, and yields to them or comes back.
  void watch();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void work();
  bool take_a_step(Lock& lock);
  DeviceJob* next_job() const;
  void start(Lock& lock);
  void check_health(Lock& lock);
  void serve(Lock& lock, DeviceJob& job);
  gpu::Response ask(Lock& lock, const gpu::Request& request, double timeout_seconds);
  void stop(Lock& lock);
  void set_aside(const std::string& why);
  void report();

  const DeviceSpec spec_;
  DeviceQueue& queue_;
  std::optional<GpuProcessMonitor> monitor_;

  std::unique_ptr<gpu::WorkerClient> process_;
  WorkerState activity_ = WorkerState::stopped;
  Clock::time_point started_;
  std::string problem_;
  bool used_ = false;     ///< The worker is no longer fresh.
  bool ending_ = false;   ///< What the worker says from now on does not count.
  bool healthy_ = false;  ///< Checked, and neither failed nor out of our hands since.
  std::optional<Environment> description_;
  std::int64_t evaluations_ = 0;

  std::string foreign_process_;
  std::string fault_;
  int failed_checks_ = 0;  ///< This and the next: in a row.
  int failed_jobs_ = 0;
  Clock::time_point failed_at_;
  Deadline retry_at_;
  WorkerState reported_ = WorkerState::idle;

  std::jthread thread_;
};

}  // namespace kevo
