#include "daemon/judging/devices/device_pool.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kevo {
namespace {

using DeviceWorkers = std::vector<DeviceWorker*>;

/// Making a CUDA context takes longer, so no foreign process comes and goes unseen.
constexpr std::chrono::milliseconds watch_period{200};

/// Keeps a job in the queue. It must end with the mutex held.
class Entry {
 public:
  Entry(DeviceQueue& queue, DeviceJob& job)
      : queue_(queue),
        place_(queue.jobs.insert(
            std::ranges::upper_bound(queue.jobs, job.priority, {}, &DeviceJob::priority), &job)) {
    queue_.changed.notify_all();
  }
  ~Entry() { queue_.jobs.erase(place_); }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

 private:
  DeviceQueue& queue_;
  std::list<DeviceJob*>::iterator place_;
};

void throw_if_closed(const DeviceQueue& queue) {
  if (queue.closed) throw Error("kevod is stopping, or changing its workers");
}

/// For a caller who cannot wait: has them tried once more, and throws once all have failed that.
void throw_if_all_fail(const DeviceWorkers& workers, Clock::time_point since) {
  if (std::ranges::any_of(workers, [](const DeviceWorker* one) { return one->fault().empty(); }))
    return;
  if (std::ranges::all_of(workers,
                          [&](const DeviceWorker* one) { return one->failed_since(since); })) {
    throw Error(workers.front()->fault());
  }
  for (DeviceWorker* worker : workers) {
    if (!worker->failed_since(since)) worker->retry_now();
  }
}

/// None while a device that has not been heard from could change the choice.
const DeviceWorker* choice_among(const DeviceWorkers& workers, const Environment& before) {
  DeviceWorkers known;
  DeviceWorkers unheard;
  for (DeviceWorker* worker : workers) {
    if (worker->fault().empty()) (worker->description() ? known : unheard).push_back(worker);
  }
  for (const DeviceWorker* worker : known) {
    if (same_device_type(*worker->description(), before)) return worker;
  }
  const auto matters = [&](const DeviceWorker* worker) {
    const DeviceSpec& spec = worker->spec();
    return (!spec.launched || !before.device.empty()) &&
           std::ranges::none_of(known,
                                [&](auto* one) { return one->spec().family == spec.family; });
  };
  if (known.empty() || std::ranges::any_of(unheard, matters)) return nullptr;
  return *std::ranges::max_element(
      known, {}, [](const DeviceWorker* one) { return one->description()->multiprocessors; });
}

}  // namespace

DevicePool::DevicePool(std::vector<DeviceSpec> devices, gpu::WorkerLimits limits,
                       WorkerListener listener)
    : queue_{.limits = std::move(limits), .listener = std::move(listener)} {
  for (DeviceSpec& device : devices) workers_.emplace_back(std::move(device), queue_);
  if (std::ranges::any_of(workers_, [](auto& one) { return one.spec().card.has_value(); })) {
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  }
}

DevicePool::~DevicePool() {
  shut_down();
}

Environment DevicePool::choose(const std::string& problem, const Environment& before) {
  const auto since = Clock::now();
  Lock lock(queue_.mutex);
  const DeviceWorkers workers = workers_for(problem);
  DeviceJob survey;
  const Entry entry(queue_, survey);
  for (;; queue_.changed.wait(lock)) {
    throw_if_closed(queue_);
    if (const DeviceWorker* chosen = choice_among(workers, before)) return *chosen->description();
    throw_if_all_fail(workers, since);
  }
}

gpu::Response DevicePool::call(DeviceJob job, const std::stop_token& stop) {
  Lock lock(queue_.mutex);
  const Entry entry(queue_, job);
  wait_for_response(lock, job, stop);
  if (const auto* failure = std::get_if<gpu::Failure>(&job.response->body)) {
    throw Error(failure->message);
  }
  return std::move(*job.response);
}

void DevicePool::wait_for_response(Lock& lock, DeviceJob& job, const std::stop_token& stop) {
  const auto since = Clock::now();
  while (!job.response) {
    if (job.taken_by != nullptr) {
      const auto let_go = [&] { return job.taken_by == nullptr; };
      if (queue_.changed.wait(lock, stop, let_go)) continue;
      job.taken_by->end_process();
      queue_.changed.wait(lock, let_go);
      continue;
    }
    throw_if_closed(queue_);
    if (stop.stop_requested()) throw Error("the job was cancelled");
    const DeviceWorkers workers = workers_of(*job.device_type);
    if (workers.empty())
      throw Error(fmt::format("no worker has a {} now", job.device_type->device));
    if (!stop.stop_possible()) throw_if_all_fail(workers, since);
    queue_.changed.wait(lock, stop,
                        [woken = false]() mutable { return std::exchange(woken, true); });
  }
}

DeviceWorkers DevicePool::workers_for(const std::string& problem) {
  DeviceWorkers all;
  DeviceWorkers named;
  for (DeviceWorker& worker : workers_) {
    all.push_back(&worker);
    if (std::ranges::count(worker.spec().problems, problem) > 0) named.push_back(&worker);
  }
  return named.empty() ? all : named;
}

DeviceWorkers DevicePool::workers_of(const Environment& device_type) {
  DeviceWorkers found;
  for (DeviceWorker& worker : workers_) {
    if (worker.may_be(device_type)) found.push_back(&worker);
  }
  return found;
}

std::vector<WorkerStatus> DevicePool::status(const Environment* device_type) {
  const std::scoped_lock lock(queue_.mutex);
  std::vector<WorkerStatus> all;
  for (const DeviceWorker& worker : workers_) {
    if (device_type == nullptr || worker.may_be(*device_type)) all.push_back(worker.status());
  }
  return all;
}

void DevicePool::release() {
  const std::scoped_lock lock(queue_.mutex);
  if (!queue_.jobs.empty()) return;
  for (DeviceWorker& worker : workers_) worker.end_process();
}

void DevicePool::shut_down() {
  const std::scoped_lock lock(queue_.mutex);
  queue_.closed = true;
  for (DeviceWorker& worker : workers_) worker.end_process();
  queue_.changed.notify_all();
}

void DevicePool::watch(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(watch_period);
    for (DeviceWorker& worker : workers_) worker.watch();
  }
}

}  // namespace kevo
