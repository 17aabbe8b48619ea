#include "daemon/judging/devices/device_worker.hpp"

#include <algorithm>
#include <csignal>

#include "daemon/judging/compilers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr double max_queue_seconds = 7 * 24 * 60 * 60;
constexpr double max_rest_seconds = 300;
/// More than one kernel's tries, so that a kernel that kills its worker takes no device with it.
constexpr int failed_jobs_before_rest = 5;

const gpu::Failure* failure_in(const gpu::Response& response) {
  return std::get_if<gpu::Failure>(&response.body);
}

std::string with_fix(const DeviceSpec& spec, const std::string& failure) {
  if (spec.launched || spec.target != Target::cuda) return failure;
  const auto no_gpu = [](const std::string& why) {
    return "no CUDA GPU can be used here: " + why +
           ", or choose a problem for the CPU, such as cpu_matmul";
  };
  if (!find_program(spec.command.back())) {
    return no_gpu("kevo was built without the CUDA Toolkit. Install 12.4 or later and build again");
  }
  return contains(failure, "libcuda.so") ? no_gpu("NVIDIA's driver is not installed. Install it")
                                         : failure;
}

}  // namespace

DeviceWorker::DeviceWorker(DeviceSpec spec, DeviceQueue& queue)
    : spec_(std::move(spec)), queue_(queue) {
  if (spec_.card) foreign_process_ = monitor_.emplace(*spec_.card).foreign_process();
  thread_ = std::jthread([this] { work(); });
}

bool DeviceWorker::may_be(const Environment& device_type) const {
  return !description_ || same_device_type(*description_, device_type);
}

WorkerStatus DeviceWorker::status() const {
  WorkerStatus status{.target = spec_.target,
                      .name = spec_.name,
                      .device = description_ ? description_->device : "",
                      .state = activity_,
                      .detail = activity_ == WorkerState::busy ? problem_ : "",
                      .evaluations = evaluations_};
  if (spec_.launched && activity_ == WorkerState::starting && ms_since(started_) > 20'000) {
    status.detail = "it waits for " + spec_.command.front();
  } else if (!foreign_process_.empty() || !fault_.empty()) {
    status.state = foreign_process_.empty() ? WorkerState::set_aside : WorkerState::yielding;
    status.detail = foreign_process_.empty() ? fault_ : foreign_process_;
  }
  return status;
}

bool DeviceWorker::failed_since(Clock::time_point time) const {
  return !fault_.empty() && failed_at_ >= time;
}

void DeviceWorker::end_process() {
  if (!process_ || std::exchange(ending_, true)) return;
  healthy_ = false;
  process_->hang_up();
  // A launcher that still waits in its queue reads no input.
  if (spec_.launched && activity_ == WorkerState::starting) kill(process_->id(), SIGTERM);
  queue_.changed.notify_all();
}

void DeviceWorker::watch() {
  if (!monitor_) return;
  std::string foreign_process = monitor_->foreign_process();
  const std::scoped_lock lock(queue_.mutex);
  if (foreign_process == foreign_process_) return;
  foreign_process_ = std::move(foreign_process);
  if (!foreign_process_.empty()) end_process();
  queue_.changed.notify_all();
}

void DeviceWorker::work() {
  Lock lock(queue_.mutex);
  while (!queue_.closed) {
    const bool stepped = take_a_step(lock);
    report();
    if (stepped) {
      queue_.changed.notify_all();
    } else if (queue_.jobs.empty()) {
      queue_.changed.wait(lock);
    } else {
      queue_.changed.wait_for(lock, std::chrono::milliseconds(250));
    }
  }
  stop(lock);
}

bool DeviceWorker::take_a_step(Lock& lock) {
  if (process_ && (ending_ || process_->wait_for_exit(Clock::now()))) {
    stop(lock);
    return true;
  }
  DeviceJob* job = foreign_process_.empty() && Clock::now() >= retry_at_ ? next_job() : nullptr;
  if (job == nullptr) return false;
  if (!process_) {
    start(lock);
  } else if (job->fresh && used_) {
    job->awaited_until = seconds_from_now(10);
    stop(lock);
  } else {
    serve(lock, *job);
  }
  return true;
}

DeviceJob* DeviceWorker::next_job() const {
  const auto found = std::ranges::find_if(queue_.jobs, [&](const DeviceJob* job) {
    if (job->request == nullptr) return !process_ && (!description_ || !fault_.empty());
    const bool left_to_another = job->fresh && used_ && Clock::now() < job->awaited_until;
    return job->taken_by == nullptr && !job->response && may_be(*job->device_type) &&
           !left_to_another;
  });
  return found != queue_.jobs.end() ? *found : nullptr;
}

void DeviceWorker::start(Lock& lock) {
  try {
    process_ = std::make_unique<gpu::WorkerClient>(spec_.command, spec_.environment);
  } catch (const std::exception& error) {
    return set_aside(with_fix(spec_, error.what()));
  }
  if (monitor_) monitor_->set_worker(process_->id());
  activity_ = WorkerState::starting;
  started_ = Clock::now();
  if (!healthy_ || spec_.launched) check_health(lock);
  if (process_) activity_ = WorkerState::idle;
}

void DeviceWorker::check_health(Lock& lock) {
  const gpu::Response response = ask(lock, {gpu::DescribeDevice{}, queue_.limits},
                                     spec_.launched ? max_queue_seconds : worker_grace_seconds);
  if (ending_) return;
  if (const auto* description = std::get_if<Environment>(&response.body)) {
    description_ = *description;
    healthy_ = true;
    failed_checks_ = 0;
    fault_.clear();
    used_ = !spec_.launched;  // it has no other way to a fresh process
    return;
  }
  const gpu::Failure* failure = failure_in(response);
  set_aside(with_fix(spec_, failure != nullptr ? failure->message : "its worker talks nonsense"));
  stop(lock);
}

void DeviceWorker::serve(Lock& lock, DeviceJob& job) {
  const gpu::WorkerLimits& limits = queue_.limits;
  job.taken_by = this;
  activity_ = WorkerState::busy;
  problem_ = job.problem;
  used_ = true;
  gpu::Response response =
      ask(lock, *job.request,
          2 * limits.run_seconds + 4 * limits.sanitizer_seconds + worker_grace_seconds);
  activity_ = WorkerState::idle;
  job.taken_by = nullptr;
  if (ending_) return;

  if (const gpu::Failure* failure = failure_in(response)) {
    healthy_ = false;
    // An unfit problem fails its validation through no fault of the device.
    const bool counts = !std::holds_alternative<gpu::Validate>(job.request->body);
    if (counts && ++failed_jobs_ >= failed_jobs_before_rest) set_aside(failure->message);
  } else if (!std::holds_alternative<gpu::ProblemUnknown>(response.body)) {
    failed_jobs_ = 0;
    ++evaluations_;
  }
  const bool spent = response.retiring || !healthy_;
  job.response = std::move(response);
  if (spent) stop(lock);
}

/// The death of the process is a Failure too. If a foreign process used the GPU meanwhile, `watch`
/// ends ours, and the answer does not count.
gpu::Response DeviceWorker::ask(Lock& lock, const gpu::Request& request, double timeout_seconds) {
  lock.unlock();
  gpu::Response response;
  try {
    response = process_->call(request, timeout_seconds);
  } catch (const std::exception& error) {
    response.body = gpu::Failure{error.what()};
  }
  watch();
  lock.lock();
  return response;
}

void DeviceWorker::stop(Lock& lock) {
  std::unique_ptr<gpu::WorkerClient> leaving = std::move(process_);
  queue_.changed.notify_all();
  lock.unlock();
  leaving.reset();  // waits for its exit
  if (monitor_) monitor_->set_worker(0);
  lock.lock();
  activity_ = WorkerState::stopped;
  used_ = false;
  ending_ = false;
}

void DeviceWorker::set_aside(const std::string& why) {
  const int failures = std::max(++failed_checks_, failed_jobs_ - failed_jobs_before_rest + 1);
  fault_ = why;
  failed_at_ = Clock::now();
  retry_at_ = seconds_from_now(std::min<double>(1 << std::min(failures, 9), max_rest_seconds));
}

/// A foreign process is no news while there is nothing to do.
void DeviceWorker::report() {
  const WorkerStatus now = status();
  if (!fault_.empty() && now.state == WorkerState::starting) return;
  const bool hindered = now.state == WorkerState::yielding || now.state == WorkerState::set_aside;
  const WorkerState state = hindered ? now.state : WorkerState::idle;
  if (state == reported_ || (state == WorkerState::yielding && queue_.jobs.empty())) return;
  reported_ = state;
  if (queue_.listener) queue_.listener(now);
}

}  // namespace kevo
