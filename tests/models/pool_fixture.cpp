#include "tests/models/pool_fixture.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>

#include "util/error.hpp"

namespace kevo::test {
namespace {

using namespace std::chrono_literals;

void assign(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + 120s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

void let_it_run() {
  std::this_thread::sleep_for(150ms);
}

ModelSettings model_at(std::string url, Api api) {
  return {.name = "m",
          .api = api,
          .url = std::move(url),
          .usd_per_mtok = Price{.input = 1000, .output = 10'000},
          .max_output_tokens = 100,
          .deadline_seconds = 24 * 60 * 60};
}

Variable::Variable(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  assign(name_, value);
}

Variable::~Variable() {
  assign(name_, before_);
}

Pool::Pool(std::vector<ModelSettings> models, const BudgetSettings& budget, std::string_view ledger)
    : pool_(std::move(models), budget, ledger, callbacks(),
            [this] { return ModelPool::Time{.wall = now_ + clock_error_, .monotonic = now_}; }) {}

ModelPool::Callbacks Pool::callbacks() {
  const auto save_ledger = [this](const std::string& ledger) {
    if (disk_full_) throw Error("the disk is full");
    const std::lock_guard lock(mutex_);
    ledger_ = ledger;
  };
  const auto on_reply = [this](Reply reply) {
    const std::lock_guard lock(mutex_);
    replies_.push_back(std::move(reply));
    ledger_at_reply_ = ledger_;
  };
  return {.save_ledger = save_ledger, .on_reply = on_reply, .on_change = [this] { ++changes_; }};
}

void Pool::send(const std::string& model, const std::string& request) {
  send_prompt(
      {.id = std::to_string(sent_), .model = model, .stable = "stable", .request = request});
}

void Pool::send_prompt(Prompt prompt) {
  pool_.send(std::move(prompt));
  ++sent_;
}

bool Pool::advance_until(Timestamp step, const std::function<bool()>& condition) {
  return eventually([&] {
    if (condition()) return true;
    advance(step);
    std::this_thread::sleep_for(25ms);
    return false;
  });
}

Reply Pool::reply() {
  const auto settled = [this] {
    std::size_t open = 0;
    for (const ModelStatus& model : pool_.status()) open += static_cast<std::size_t>(model.calls);
    return sent_ - open > taken_;
  };
  if (!eventually(settled)) throw Error("no reply came: " + status().trouble);
  const std::lock_guard lock(mutex_);
  return replies_.at(taken_++);
}

std::size_t Pool::replies() const {
  const std::lock_guard lock(mutex_);
  return replies_.size();
}

std::string Pool::trouble() {
  if (!eventually([this] { return !status().trouble.empty(); })) throw Error("no trouble came");
  return status().trouble;
}

std::string Pool::ledger() const {
  const std::lock_guard lock(mutex_);
  return ledger_;
}

std::string Pool::ledger_at_reply() const {
  const std::lock_guard lock(mutex_);
  return ledger_at_reply_;
}

}  // namespace kevo::test
