#include "daemon/judging/devices/device_pool.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kevo {
namespace {

using Stations = std::vector<Station*>;

/// Making a CUDA context takes longer, so no stranger comes and goes unseen.
constexpr std::chrono::milliseconds watch_period{200};

/// Keeps an order in the book. It must end with the mutex held.
class Entry {
 public:
  Entry(OrderBook& book, Order& order)
      : book_(book), place_(book.orders.insert(book.orders.end(), &order)) {
    book_.changed.notify_all();
  }
  ~Entry() { book_.orders.erase(place_); }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

 private:
  OrderBook& book_;
  std::list<Order*>::iterator place_;
};

void throw_if_closed(const OrderBook& book) {
  if (book.closed) throw Error("kevod is stopping, or changing its workers");
}

/// For a caller who cannot wait: has them tried once more, and throws once all have failed that.
void throw_if_all_fail(const Stations& stations, Clock::time_point since) {
  if (std::ranges::any_of(stations, [](const Station* one) { return one->fault().empty(); }))
    return;
  if (std::ranges::all_of(stations, [&](const Station* one) { return one->failed_since(since); })) {
    throw Error(stations.front()->fault());
  }
  for (Station* station : stations) {
    if (!station->failed_since(since)) station->retry_now();
  }
}

/// None while a device that has not been heard from could change the choice.
const Station* choice_among(const Stations& stations, const Environment& before) {
  Stations known;
  Stations unheard;
  for (Station* station : stations) {
    if (station->fault().empty()) (station->description() ? known : unheard).push_back(station);
  }
  for (const Station* station : known) {
    if (same_model(*station->description(), before)) return station;
  }
  const auto matters = [&](const Station* station) {
    const DeviceSpec& spec = station->spec();
    return (!spec.launched || !before.device.empty()) &&
           std::ranges::none_of(known,
                                [&](auto* one) { return one->spec().family == spec.family; });
  };
  if (known.empty() || std::ranges::any_of(unheard, matters)) return nullptr;
  return *std::ranges::max_element(
      known, {}, [](const Station* one) { return one->description()->multiprocessors; });
}

}  // namespace

DevicePool::DevicePool(std::vector<DeviceSpec> devices, gpu::WorkerLimits limits,
                       WorkerListener listener)
    : book_{.limits = std::move(limits), .listener = std::move(listener)} {
  for (DeviceSpec& device : devices) stations_.emplace_back(std::move(device), book_);
  if (std::ranges::any_of(stations_, [](auto& one) { return one.spec().card.has_value(); })) {
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  }
}

DevicePool::~DevicePool() {
  shut_down();
}

Environment DevicePool::choose(const std::string& problem, const Environment& before) {
  const auto since = Clock::now();
  Lock lock(book_.mutex);
  const Stations stations = stations_for(problem);
  Order survey;
  const Entry entry(book_, survey);
  for (;; book_.changed.wait(lock)) {
    throw_if_closed(book_);
    if (const Station* chosen = choice_among(stations, before)) return *chosen->description();
    throw_if_all_fail(stations, since);
  }
}

gpu::Response DevicePool::call(Order order, const std::stop_token& stop) {
  Lock lock(book_.mutex);
  const Entry entry(book_, order);
  wait_for_response(lock, order, stop);
  if (const auto* failure = std::get_if<gpu::Failure>(&order.response->body)) {
    throw Error(failure->message);
  }
  return std::move(*order.response);
}

void DevicePool::wait_for_response(Lock& lock, Order& order, const std::stop_token& stop) {
  const auto since = Clock::now();
  while (!order.response) {
    if (order.taken_by != nullptr) {
      const auto let_go = [&] { return order.taken_by == nullptr; };
      if (book_.changed.wait(lock, stop, let_go)) continue;
      order.taken_by->dismiss();
      book_.changed.wait(lock, let_go);
      continue;
    }
    throw_if_closed(book_);
    if (stop.stop_requested()) throw Error("the work was withdrawn");
    const Stations stations = stations_of(*order.model);
    if (stations.empty()) throw Error(fmt::format("no worker has a {} now", order.model->device));
    if (!stop.stop_possible()) throw_if_all_fail(stations, since);
    book_.changed.wait(lock, stop,
                       [woken = false]() mutable { return std::exchange(woken, true); });
  }
}

Stations DevicePool::stations_for(const std::string& problem) {
  Stations all;
  Stations named;
  for (Station& station : stations_) {
    all.push_back(&station);
    if (std::ranges::count(station.spec().problems, problem) > 0) named.push_back(&station);
  }
  return named.empty() ? all : named;
}

Stations DevicePool::stations_of(const Environment& model) {
  Stations found;
  for (Station& station : stations_) {
    if (station.may_be(model)) found.push_back(&station);
  }
  return found;
}

std::vector<WorkerStatus> DevicePool::status(const Environment* model) {
  const std::scoped_lock lock(book_.mutex);
  std::vector<WorkerStatus> all;
  for (const Station& station : stations_) {
    if (model == nullptr || station.may_be(*model)) all.push_back(station.status());
  }
  return all;
}

void DevicePool::release() {
  const std::scoped_lock lock(book_.mutex);
  if (!book_.orders.empty()) return;
  for (Station& station : stations_) station.dismiss();
}

void DevicePool::shut_down() {
  const std::scoped_lock lock(book_.mutex);
  book_.closed = true;
  for (Station& station : stations_) station.dismiss();
  book_.changed.notify_all();
}

void DevicePool::watch(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(watch_period);
    for (Station& station : stations_) station.watch();
  }
}

}  // namespace kevo
