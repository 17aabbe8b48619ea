// kevod's state belongs to one thread, the loop's. Blocking work goes to a ThreadPool, which posts
// its result back.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace kevo {

using Task = std::function<void()>;

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  /// Thread-safe.
  void post(Task task);
  void every(std::chrono::milliseconds period, Task task);
  /// For SIGTERM and SIGINT.
  void on_termination(Task task);
  /// For each SIGHUP.
  void on_hang_up(Task task);

  /// Until `stop`. A task's exception is logged, and the loop goes on.
  void run();
  /// Tasks that are already posted still run.
  void stop();

  boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  /// Waits for the running tasks and drops the rest.
  ~ThreadPool();

  /// The task must not throw.
  void post(Task task);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kevo
