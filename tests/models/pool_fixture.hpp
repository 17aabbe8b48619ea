#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "daemon/models/model_pool.hpp"
#include "tests/support/scripted_http.hpp"

namespace kevo::test {

inline const HttpResponse good = openai_completion("one\ntwo");
inline const HttpResponse silence{.status = 0, .end = HttpEnd::stall};

inline const BudgetSettings ample_budget{.tokens = 1'000'000'000, .usd_without_kernel = 1e9};

constexpr Timestamp second = 1000;
constexpr Timestamp minute = 60 * second;
constexpr Timestamp hour = 60 * minute;

/// Whether `condition` comes to hold, within a limit that is generous on a loaded machine.
bool eventually(const std::function<bool()>& condition);

/// Gives the pool's thread some turns, before a check that something has not happened.
void let_it_run();

/// A model named "m" whose input costs $1 and whose output $10 for a thousand tokens, capped at
/// 100.
ModelSettings model_at(std::string url, Api api = Api::openai);

/// The worst case of a Pool's usual prompt to that model: 13 bytes and 256 for the chat template,
/// all as cache writes, and a full cap.
constexpr double reservation_usd = (13 + 256) * 0.001 * 1.25 + 100 * 0.01;
/// The cost of a usual `openai_completion` from that model.
constexpr double completion_usd = 100 * 0.001 + 50 * 0.01;

/// Sets a variable of the environment, or unsets it, until this ends.
class Variable {
 public:
  Variable(std::string name, const std::optional<std::string>& value);
  ~Variable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

/// A ModelPool whose clock stands still until it is moved, and which keeps what it hands out.
class Pool {
 public:
  explicit Pool(std::vector<ModelSettings> models, const BudgetSettings& budget = ample_budget,
                std::string_view ledger = {});

  void send(const std::string& model = "m", const std::string& request = "request");
  void send_prompt(Prompt prompt);
  void advance(Timestamp time) { now_ += time; }
  void set_clock_error(Timestamp error) { clock_error_ = error; }
  /// Moves the clock on by `step` again and again, until `condition` holds.
  bool advance_until(Timestamp step, const std::function<bool()>& condition);
  ModelPool* operator->() { return &pool_; }
  void fill_disk(bool full) { disk_full_ = full; }

  /// Waits for the next reply, and for its cost to be settled.
  Reply reply();
  std::size_t replies() const;
  /// Waits for the first model to be in trouble.
  std::string trouble();
  ModelStatus status() const { return pool_.status().at(0); }
  double spent_usd() const { return pool_.spent_usd(); }
  int changes() const { return changes_; }
  std::string ledger() const;
  /// What was on disk when the last reply was handed over.
  std::string ledger_at_reply() const;

 private:
  ModelPool::Callbacks callbacks();

  mutable std::mutex mutex_;
  std::vector<Reply> replies_;
  std::string ledger_;
  std::string ledger_at_reply_;
  std::size_t sent_ = 0;
  std::size_t taken_ = 0;
  std::atomic<int> changes_ = 0;
  std::atomic<bool> disk_full_ = false;
  std::atomic<Timestamp> now_ = hour * 24 * 20'000;  ///< A midnight.
  std::atomic<Timestamp> clock_error_ = 0;
  ModelPool pool_;
};

}  // namespace kevo::test
