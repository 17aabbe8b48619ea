#include "daemon/loop/event_loop.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <list>

namespace kevo {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

struct Ticker {
  asio::steady_timer timer;
  std::chrono::milliseconds period;
  Task task;

  void wind() {
    timer.expires_after(period);
    timer.async_wait([this](error_code error) {
      if (error) return;
      wind();
      task();
    });
  }
};

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::signal_set signals{context, SIGTERM, SIGINT};
  asio::signal_set hang_ups{context, SIGHUP};
  std::list<Ticker> tickers;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::post(Task task) {
  asio::post(state_->context, std::move(task));
}

void EventLoop::every(std::chrono::milliseconds period, Task task) {
  state_->tickers.push_back({asio::steady_timer(state_->context), period, std::move(task)});
  state_->tickers.back().wind();
}

void EventLoop::on_termination(Task task) {
  state_->signals.async_wait([task = std::move(task)](error_code error, int /*signal*/) {
    if (!error) task();
  });
}

void EventLoop::on_hang_up(Task task) {
  state_->hang_ups.async_wait([this, task = std::move(task)](error_code error, int /*signal*/) {
    if (error) return;
    on_hang_up(task);
    task();
  });
}

void EventLoop::run() {
  while (!state_->context.stopped()) {
    try {
      state_->context.run();
    } catch (const std::exception& error) {
      spdlog::error("{}", error.what());
    }
  }
}

void EventLoop::stop() {
  post([this] { state_->context.stop(); });
}

asio::io_context& EventLoop::context() {
  return state_->context;
}

struct ThreadPool::State {
  explicit State(int threads) : pool(static_cast<std::size_t>(threads)) {}
  asio::thread_pool pool;
};

ThreadPool::ThreadPool(int threads) : state_(std::make_unique<State>(threads)) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::post(Task task) {
  asio::post(state_->pool, std::move(task));
}

}  // namespace kevo
