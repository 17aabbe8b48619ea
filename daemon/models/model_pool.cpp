#include "daemon/models/model_pool.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "daemon/models/coding_agents/coding_agent.hpp"
#include "daemon/models/keys.hpp"
#include "daemon/models/model_queue.hpp"
#include "daemon/models/transport/command.hpp"
#include "daemon/models/transport/http.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {

using namespace models;

namespace {

/// Deadlines, back-offs and commands are looked at this often; traffic wakes the thread at once.
constexpr std::chrono::milliseconds busy_tick{25};
constexpr std::chrono::milliseconds idle_tick{500};
constexpr std::size_t max_detail_bytes = 400;

ModelPool::Time system_time() {
  return {.wall = wall_time(), .monotonic = static_cast<Timestamp>(ms_since(Clock::time_point()))};
}

std::string one_line(std::string_view detail) {
  std::string line = shortened(trim(detail), max_detail_bytes);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

}  // namespace

void check_usable(const ModelSettings& model, const BudgetSettings& budget) {
  if (model.api == Api::exchange) return;
  if (lacks_price(model, budget)) {
    throw Error(fmt::format("model '{}' has no price, so the budget cannot hold; set usd_per_mtok",
                            model.name));
  }
  const bool runs = model.api == Api::command;
  if (runs ? model.command.empty() : model.url.empty()) {
    throw Error(fmt::format("model '{}' has no {}; set it", model.name, runs ? "command" : "url"));
  }
  check_extra_json(model.extra_json);
  find_key(model.key_env);
}

/// Carries out on one thread what the queues decide.
struct ModelPool::State {
 public:
  State(const std::vector<ModelSettings>& models, Ledger ledger, Callbacks callbacks,
        TimeSource clock)
      : callbacks_(std::move(callbacks)),
        clock_(std::move(clock)),
        keys_(models),
        ledger_(std::move(ledger)) {
    for (const ModelSettings& model : models) {
      queues_.emplace_back(model, ledger_.budget(), !keys_.key_of(model).empty());
    }
    ledger_.advance_to(clock_().wall);
    shown_ = status();
    thread_ = std::thread([this] { run(); });
  }

  ~State() {
    stopping_ = true;
    http_.wake();
    thread_.join();
  }

  void send(Prompt prompt, Dialogue dialogue) {
    const std::lock_guard lock(mutex_);
    const auto queue = std::ranges::find(queues_, prompt.model, &ModelQueue::name);
    if (queue == queues_.end()) {
      throw Error(fmt::format("no model is named '{}'; add it to kevo.toml", prompt.model));
    }
    queue->push(std::move(prompt), std::move(dialogue));
    http_.wake();
  }

  void restrict_to(std::set<std::string> problems) {
    const std::lock_guard lock(mutex_);
    if (problems_ == problems) return;
    problems_ = std::move(problems);
    http_.wake();
  }

  int in_flight(const std::string& problem) const {
    const std::lock_guard lock(mutex_);
    return static_cast<int>(problems_in_flight_.count(problem));
  }

  void record_result(const std::string& model, KernelResult result, std::string reason) {
    const Timestamp now = clock_().monotonic;
    const std::lock_guard lock(mutex_);
    const auto queue = std::ranges::find(queues_, model, &ModelQueue::name);
    if (queue != queues_.end()) queue->record_result(result, std::move(reason), now);
    note_backoff(now);
  }

  void end_backoff() {
    const Timestamp now = clock_().monotonic;
    const std::lock_guard lock(mutex_);
    for (ModelQueue& queue : queues_) queue.end_backoff();
    note_backoff(now);
  }

  std::string last_backoff() const {
    const std::lock_guard lock(mutex_);
    return ledger_.backoff();
  }

  std::vector<ModelStatus> status() const {
    const Timestamp now = clock_().monotonic;
    const std::lock_guard lock(mutex_);
    std::vector<ModelStatus> all;
    all.reserve(queues_.size());
    for (const ModelQueue& queue : queues_) all.push_back(queue.status(ledger_, now));
    return all;
  }

  double spent_usd() const {
    const std::lock_guard lock(mutex_);
    return ledger_.spent().usd;
  }

 private:
  struct Flight {
    ModelQueue* queue = nullptr;
    Call call;
    Ledger::Ticket ticket = 0;
    std::unique_ptr<Attempt> attempt;
  };

  template <class Action>
  auto locked(Action action) {
    const std::lock_guard lock(mutex_);
    return action();
  }

  /// With the lock held.
  void note_backoff(Timestamp now) {
    std::vector<std::string> reasons;
    for (const ModelQueue& queue : queues_) {
      const ModelStatus model = queue.status(ledger_, now);
      if (model.awaits_kernel) reasons.push_back("model " + model.name + ": " + model.trouble);
    }
    if (ledger_.set_backoff(fmt::format("{}", fmt::join(reasons, "; ")))) unsaved_ = true;
    http_.wake();
  }

  void run() {
    while (!stopping_) {
      locked([this, now = clock_().wall] { ledger_.advance_to(now); });
      land_flights();
      for (ModelQueue& queue : queues_) serve(queue);
      announce();
      const bool busy = std::ranges::any_of(shown_, [](const auto& one) { return one.calls > 0; });
      http_.run(busy ? busy_tick : idle_tick);
      if (unsaved_) save_ledger();
    }
    if (unsaved_) save_ledger();
  }

  void land_flights() {
    for (auto flight = flights_.begin(); flight != flights_.end();) {
      const bool over = flight->attempt->poll();
      if (!over && clock_().monotonic < *flight->call.deadline) {
        ++flight;
        continue;
      }
      Outcome outcome = flight->attempt->finish(over ? "" : "no answer within deadline_seconds");
      flight->attempt.reset();
      conclude(std::move(*flight), std::move(outcome));
      flight = flights_.erase(flight);
    }
  }

  void serve(ModelQueue& queue) {
    const Timestamp now = clock_().monotonic;
    for (Reply& reply : locked([&] { return queue.give_up(ledger_, now); })) {
      deliver(queue, std::move(reply));
      locked([&] { queue.close_call(); });
    }
    while (!stopping_) {
      std::optional<Call> call = locked([&] {
        std::optional<Call> next = queue.next(ledger_, problems_, now);
        if (next) problems_in_flight_.insert(next->prompt.problem);
        return next;
      });
      if (!call) return;
      launch({.queue = &queue, .call = std::move(*call)});
    }
  }

  void launch(Flight flight) {
    const ModelSettings& model = flight.queue->settings();
    const Cost worst = cost_of(flight.call.worst, model.usd_per_mtok);
    flight.ticket = locked([&] { return ledger_.reserve(model.name, worst); });
    if (const std::optional<std::string> why = save_ledger()) {
      return conclude(std::move(flight), free_failure(Result::unreachable, *why));
    }
    try {
      flight.attempt = start(model, flight.call);
      flights_.push_back(std::move(flight));
    } catch (const Error& error) {
      conclude(std::move(flight), free_failure(Result::not_found, error.what()));
    }
  }

  std::unique_ptr<Attempt> start(const ModelSettings& model, const Call& call) {
    if (model.coding_agent) {
      return run_coding_agent(model, call.prompt, keys_.environment_for(model));
    }
    if (model.api == Api::command) {
      return run_command(model.command, keys_.environment_for(model), call.prompt.text());
    }
    return http_.post(
        model.api, make_request(model, keys_.key_of(model), call.prompt, call.cap, call.dialogue));
  }

  /// The one place where a server's words enter the pool.
  void conclude(Flight flight, Outcome outcome) {
    outcome.text = keys_.redacted(std::move(outcome.text));
    outcome.native = keys_.redacted(std::move(outcome.native));
    for (AgentCall& call : outcome.calls) {
      for (std::string* text : {&call.id, &call.tool, &call.arguments}) {
        *text = keys_.redacted(std::move(*text));
      }
    }
    outcome.detail = one_line(keys_.redacted(std::move(outcome.detail)));
    ModelQueue& queue = *flight.queue;
    const Cost cost =
        cost_of(outcome.usage.value_or(flight.call.worst), queue.settings().usd_per_mtok);
    const std::string problem = flight.call.prompt.problem;
    const std::optional<Reply> reply = locked([&, now = clock_().monotonic] {
      return queue.conclude(std::move(flight.call), std::move(outcome), ledger_, now);
    });
    if (reply) deliver(queue, *reply);
    locked([&, now = clock_().monotonic] {
      ledger_.settle(flight.ticket, cost);
      note_backoff(now);
    });
    save_ledger();  // If this fails, the reservation that is on disk stands for the cost.
    locked([&] {
      if (reply) queue.close_call();
      problems_in_flight_.erase(problems_in_flight_.find(problem));
    });
    shown_.clear();  // A run that is ending may be waiting for this.
  }

  void deliver(ModelQueue& queue, Reply reply) {
    reply.created = clock_().wall;
    try {
      callbacks_.on_reply(std::move(reply));
    } catch (const std::exception& error) {
      locked([&] { queue.warn(fmt::format("a reply could not be kept: {}", error.what())); });
    }
    shown_.clear();  // The receiver may have seen this call still counted.
  }

  /// Why it failed, if it did.
  std::optional<std::string> save_ledger() {
    unsaved_ = false;
    try {
      callbacks_.save_ledger(locked([this] { return ledger_.text(); }));
      return std::nullopt;
    } catch (const std::exception& error) {
      return fmt::format("cannot record spending: {}", error.what());
    }
  }

  void announce() {
    const std::vector<ModelStatus> before = std::exchange(shown_, status());
    if (before != shown_ && callbacks_.on_change) callbacks_.on_change();
  }

  const Callbacks callbacks_;
  const TimeSource clock_;
  const Keys keys_;
  Http http_;

  mutable std::mutex mutex_;  ///< Guards the next four.
  Ledger ledger_;
  std::vector<ModelQueue> queues_;
  ProblemFilter problems_;
  std::multiset<std::string> problems_in_flight_;

  std::list<Flight> flights_;
  std::vector<ModelStatus> shown_;
  std::atomic<bool> unsaved_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

ModelPool::ModelPool(std::vector<ModelSettings> models, BudgetSettings budget,
                     std::string_view ledger, Callbacks callbacks, TimeSource clock) {
  std::erase_if(models, [](const ModelSettings& model) { return model.api == Api::exchange; });
  for (const ModelSettings& model : models) check_usable(model, budget);
  state_ = std::make_unique<State>(models, Ledger(ledger, budget), std::move(callbacks),
                                   clock ? std::move(clock) : system_time);
}

ModelPool::~ModelPool() = default;

void ModelPool::send(Prompt prompt, Dialogue dialogue) {
  state_->send(std::move(prompt), std::move(dialogue));
}

void ModelPool::restrict_to(std::set<std::string> problems) {
  state_->restrict_to(std::move(problems));
}

int ModelPool::in_flight(const std::string& problem) const {
  return state_->in_flight(problem);
}

void ModelPool::record_result(const std::string& model, KernelResult result, std::string reason) {
  state_->record_result(model, result, std::move(reason));
}

void ModelPool::end_backoff() {
  state_->end_backoff();
}

std::string ModelPool::last_backoff() const {
  return state_->last_backoff();
}

std::vector<ModelStatus> ModelPool::status() const {
  return state_->status();
}

double ModelPool::spent_usd() const {
  return state_->spent_usd();
}

}  // namespace kevo
