#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "daemon/models/health.hpp"
#include "daemon/models/ledger.hpp"
#include "daemon/models/model_pool.hpp"
#include "daemon/models/output_cap.hpp"

namespace kevo::models {

/// A prompt on its way to a reply, through one attempt or more.
struct Call {
  Prompt prompt;
  Dialogue dialogue;
  Reply reply;                        ///< What to answer if no further attempt is made.
  std::int64_t cap = 0;               ///< On output, in the latest attempt.
  std::optional<Timestamp> deadline;  ///< Runs from the first attempt.
  Timestamp started = 0;              ///< The latest attempt.
  Usage worst;                        ///< Of the latest attempt.
  int paid_failures = 0;
};

/// The problems whose prompts may be attempted; all, if it is not set.
using ProblemFilter = std::optional<std::set<std::string>>;

/// Decides what becomes of one model's calls: when each is tried, retried and given up.
/// It does no input or output, and is the only retry layer.
class ModelQueue {
 public:
  ModelQueue(ModelSettings settings, const BudgetSettings& budget, bool has_key);

  const ModelSettings& settings() const { return settings_; }
  const std::string& name() const { return settings_.name; }

  void push(Prompt prompt, Dialogue dialogue = {});
  /// A call to attempt now, whose worst case fits the budget. It must come back to `conclude`.
  std::optional<Call> next(const Ledger& ledger, const ProblemFilter& problems, Timestamp now);
  /// The reply, or nothing if the call is queued again. `outcome` holds no key.
  std::optional<Reply> conclude(Call call, Outcome outcome, Ledger& ledger, Timestamp now);
  /// The replies of waiting calls that were begun and have run out of time or money.
  std::vector<Reply> give_up(const Ledger& ledger, Timestamp now);
  void record_result(KernelResult result, std::string reason, Timestamp now);
  void end_backoff() { losses_.reset(); }

  /// A call counts in the status until its reply has been handed over and its cost recorded.
  void close_call() { --open_calls_; }
  void warn(std::string warning) { warning_ = std::move(warning); }
  ModelStatus status(const Ledger& ledger, Timestamp now) const;

 private:
  Usage worst_usage_at(std::int64_t prompt_bytes, std::int64_t cap) const;
  Cost worst_cost_at(std::int64_t prompt_bytes, std::int64_t cap) const;
  double full_call_usd(std::int64_t prompt_bytes) const;
  /// The preferred cap, or at the end of a budget the highest that fits; else the minimum.
  std::int64_t cap_for(const Ledger& ledger, std::int64_t prompt_bytes) const;
  /// The same for a call, which is never tried again at a cap that has already cut it off.
  std::int64_t cap_for(const Ledger& ledger, const Call& call) const;
  /// These two return whether to try again.
  bool take_answer(Call& call, Outcome outcome, Ledger& ledger, Timestamp now);
  bool take_failure(Call& call, const Outcome& outcome, Timestamp now);
  std::string trouble_of(const Outcome& outcome) const;

  ModelSettings settings_;
  bool has_key_;
  Health health_;
  OutputCap cap_;
  LossLimit losses_;
  std::deque<Call> waiting_;
  int in_flight_ = 0;
  int open_calls_ = 0;
  std::int64_t last_prompt_bytes_ = 0;
  std::int64_t overrun_ = 0;  ///< The longest output that passed its cap.
  std::string warning_;
};

}  // namespace kevo::models
