#include "daemon/judging/worker_pool.hpp"

#include <algorithm>

namespace kevo {

WorkerPool::WorkerPool(std::vector<std::string> command, int size)
    : command_(std::move(command)), seats_(size) {}

gpu::Response WorkerPool::call(const gpu::Request& request, double timeout_seconds,
                               Priority priority) {
  Seat& seat = take_seat(priority);
  try {
    const bool died_idle = seat.worker && seat.worker->wait_for_exit(Clock::now());
    if (died_idle) stop_worker(seat);
    if (!seat.worker) start_worker(seat);
    gpu::Response response = seat.worker->call(request, timeout_seconds);
    if (const auto* failure = std::get_if<gpu::Failure>(&response.body))
      throw Error(failure->message);
    if (response.retiring) stop_worker(seat);
    leave(seat);
    return response;
  } catch (...) {
    stop_worker(seat);
    leave(seat);
    throw;
  }
}

WorkerPool::Seat& WorkerPool::take_seat(Priority priority) {
  std::unique_lock lock(mutex_);
  const auto place = waiting_.insert(priority);
  const auto free_seat = [&] { return std::ranges::find(seats_, false, &Seat::taken); };
  seat_freed_.wait(lock, [&] { return place == waiting_.begin() && free_seat() != seats_.end(); });
  Seat& seat = *free_seat();
  seat.taken = true;
  waiting_.erase(place);
  seat_freed_.notify_all();
  return seat;
}

void WorkerPool::leave(Seat& seat) {
  const std::scoped_lock lock(mutex_);
  seat.taken = false;
  seat_freed_.notify_all();
}

void WorkerPool::start_worker(Seat& seat) {
  const std::scoped_lock lock(mutex_);
  if (shutting_down_) throw Error("kevod is stopping");
  seat.worker = std::make_unique<gpu::WorkerClient>(command_);
}

void WorkerPool::stop_worker(Seat& seat) {
  std::unique_ptr<gpu::WorkerClient> leaving;  // waits for the exit, so it must outlive the lock
  const std::scoped_lock lock(mutex_);
  leaving = std::move(seat.worker);
}

void WorkerPool::shut_down() {
  const std::scoped_lock lock(mutex_);
  shutting_down_ = true;
  for (const Seat& seat : seats_) {
    if (seat.worker) seat.worker->hang_up();
  }
}

}  // namespace kevo
