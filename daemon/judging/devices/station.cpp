#include "daemon/judging/devices/station.hpp"

#include <algorithm>
#include <csignal>

#include "daemon/judging/compilers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr double max_queue_seconds = 7 * 24 * 60 * 60;
constexpr double max_rest_seconds = 300;
/// More than one kernel's tries, so that a kernel that kills its worker takes no device with it.
constexpr int failed_orders_before_rest = 5;

const gpu::Failure* failure_in(const gpu::Response& response) {
  return std::get_if<gpu::Failure>(&response.body);
}

std::string with_cure(const DeviceSpec& spec, const std::string& failure) {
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

Station::Station(DeviceSpec spec, OrderBook& book) : spec_(std::move(spec)), book_(book) {
  if (spec_.card) stranger_ = lookout_.emplace(*spec_.card).stranger();
  thread_ = std::jthread([this] { work(); });
}

bool Station::may_be(const Environment& model) const {
  return !description_ || same_model(*description_, model);
}

WorkerStatus Station::status() const {
  WorkerStatus status{.target = spec_.target,
                      .name = spec_.name,
                      .device = description_ ? description_->device : "",
                      .state = activity_,
                      .detail = activity_ == WorkerState::busy ? problem_ : "",
                      .evaluations = evaluations_};
  if (spec_.launched && activity_ == WorkerState::starting && ms_since(started_) > 20'000) {
    status.detail = "it waits for " + spec_.command.front();
  } else if (!stranger_.empty() || !fault_.empty()) {
    status.state = stranger_.empty() ? WorkerState::set_aside : WorkerState::yielding;
    status.detail = stranger_.empty() ? fault_ : stranger_;
  }
  return status;
}

bool Station::failed_since(Clock::time_point time) const {
  return !fault_.empty() && failed_at_ >= time;
}

void Station::dismiss() {
  if (!worker_ || std::exchange(dismissed_, true)) return;
  healthy_ = false;
  worker_->hang_up();
  // A launcher that still waits in its queue reads no input.
  if (spec_.launched && activity_ == WorkerState::starting) kill(worker_->id(), SIGTERM);
  book_.changed.notify_all();
}

void Station::watch() {
  if (!lookout_) return;
  std::string stranger = lookout_->stranger();
  const std::scoped_lock lock(book_.mutex);
  if (stranger == stranger_) return;
  stranger_ = std::move(stranger);
  if (!stranger_.empty()) dismiss();
  book_.changed.notify_all();
}

void Station::work() {
  Lock lock(book_.mutex);
  while (!book_.closed) {
    const bool stepped = take_a_step(lock);
    report();
    if (stepped) {
      book_.changed.notify_all();
    } else if (book_.orders.empty()) {
      book_.changed.wait(lock);
    } else {
      book_.changed.wait_for(lock, std::chrono::milliseconds(250));
    }
  }
  stop(lock);
}

bool Station::take_a_step(Lock& lock) {
  if (worker_ && (dismissed_ || worker_->wait_for_exit(Clock::now()))) {
    stop(lock);
    return true;
  }
  Order* order = stranger_.empty() && Clock::now() >= retry_at_ ? next_order() : nullptr;
  if (order == nullptr) return false;
  if (!worker_) {
    start(lock);
  } else if (order->fresh && used_) {
    order->awaited_until = seconds_from_now(10);
    stop(lock);
  } else {
    serve(lock, *order);
  }
  return true;
}

Order* Station::next_order() const {
  const auto found = std::ranges::find_if(book_.orders, [&](const Order* order) {
    if (order->request == nullptr) return !worker_ && (!description_ || !fault_.empty());
    const bool left_to_another = order->fresh && used_ && Clock::now() < order->awaited_until;
    return order->taken_by == nullptr && !order->response && may_be(*order->model) &&
           !left_to_another;
  });
  return found != book_.orders.end() ? *found : nullptr;
}

void Station::start(Lock& lock) {
  try {
    worker_ = std::make_unique<gpu::WorkerClient>(spec_.command, spec_.environment);
  } catch (const std::exception& error) {
    return set_aside(with_cure(spec_, error.what()));
  }
  if (lookout_) lookout_->set_worker(worker_->id());
  activity_ = WorkerState::starting;
  started_ = Clock::now();
  if (!healthy_ || spec_.launched) check_health(lock);
  if (worker_) activity_ = WorkerState::idle;
}

void Station::check_health(Lock& lock) {
  const gpu::Response response = ask(lock, {gpu::DescribeDevice{}, book_.limits},
                                     spec_.launched ? max_queue_seconds : worker_grace_seconds);
  if (dismissed_) return;
  if (const auto* description = std::get_if<Environment>(&response.body)) {
    description_ = *description;
    healthy_ = true;
    failed_checks_ = 0;
    fault_.clear();
    used_ = !spec_.launched;  // it has no other way to a fresh process
    return;
  }
  const gpu::Failure* failure = failure_in(response);
  set_aside(with_cure(spec_, failure != nullptr ? failure->message : "its worker talks nonsense"));
  stop(lock);
}

void Station::serve(Lock& lock, Order& order) {
  const gpu::WorkerLimits& limits = book_.limits;
  order.taken_by = this;
  activity_ = WorkerState::busy;
  problem_ = order.problem;
  used_ = true;
  gpu::Response response =
      ask(lock, *order.request,
          2 * limits.run_seconds + 4 * limits.sanitizer_seconds + worker_grace_seconds);
  activity_ = WorkerState::idle;
  order.taken_by = nullptr;
  if (dismissed_) return;

  if (const gpu::Failure* failure = failure_in(response)) {
    healthy_ = false;
    // An unfit problem fails its validation through no fault of the device.
    const bool counts = !std::holds_alternative<gpu::Validate>(order.request->body);
    if (counts && ++failed_orders_ >= failed_orders_before_rest) set_aside(failure->message);
  } else {
    failed_orders_ = 0;
    ++evaluations_;
  }
  const bool spent = response.retiring || !healthy_;
  order.response = std::move(response);
  if (spent) stop(lock);
}

/// A worker's death is a Failure too. A stranger that may have touched the answer dismisses it.
gpu::Response Station::ask(Lock& lock, const gpu::Request& request, double timeout_seconds) {
  lock.unlock();
  gpu::Response response;
  try {
    response = worker_->call(request, timeout_seconds);
  } catch (const std::exception& error) {
    response.body = gpu::Failure{error.what()};
  }
  watch();
  lock.lock();
  return response;
}

void Station::stop(Lock& lock) {
  std::unique_ptr<gpu::WorkerClient> leaving = std::move(worker_);
  book_.changed.notify_all();
  lock.unlock();
  leaving.reset();  // waits for its exit
  if (lookout_) lookout_->set_worker(0);
  lock.lock();
  activity_ = WorkerState::stopped;
  used_ = false;
  dismissed_ = false;
}

void Station::set_aside(const std::string& why) {
  const int failures = std::max(++failed_checks_, failed_orders_ - failed_orders_before_rest + 1);
  fault_ = why;
  failed_at_ = Clock::now();
  retry_at_ = seconds_from_now(std::min<double>(1 << std::min(failures, 9), max_rest_seconds));
}

/// A stranger is no news while there is nothing to do.
void Station::report() {
  const WorkerStatus now = status();
  if (!fault_.empty() && now.state == WorkerState::starting) return;
  const bool hindered = now.state == WorkerState::yielding || now.state == WorkerState::set_aside;
  const WorkerState state = hindered ? now.state : WorkerState::idle;
  if (state == reported_ || (state == WorkerState::yielding && book_.orders.empty())) return;
  reported_ = state;
  if (book_.listener) book_.listener(now);
}

}  // namespace kevo
