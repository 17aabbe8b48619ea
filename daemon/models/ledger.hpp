#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "daemon/models/cost.hpp"
#include "daemon/models/output_cap.hpp"

namespace kevo::models {

/// What has been spent, and what is reserved for the calls in flight. Days are UTC.
class Ledger {
 public:
  using Ticket = std::uint64_t;

  /// `text` is empty or from `text()`; its reservations count as spent. Throws Error if damaged.
  Ledger(std::string_view text, const BudgetSettings& budget);
  std::string text() const;

  /// Starts a new day if one has come. A clock that is set back takes today's spending with it.
  void advance_to(Timestamp now);

  /// Which cap would be passed, and the fix, even if the calls in flight cost nothing. Or empty.
  std::string shortfall(const Cost& worst) const;
  /// Whether it fits even if every call in flight costs its worst.
  bool can_reserve(const Cost& worst) const;
  Ticket reserve(const std::string& model, const Cost& worst);
  void settle(Ticket ticket, const Cost& actual);

  const BudgetSettings& budget() const { return budget_; }
  Cost reserved_for(const std::string& model) const;
  Cost spent() const;
  Cost spent_on(const std::string& model) const;

  /// Kept here because they decide the reservations, and must outlast a restart.
  OutputNeeds output_needs(const std::string& model) const;
  void add_output_need(const std::string& model, std::int64_t tokens);

  /// Why spending backs off, kept so that `status` can say so after the run.
  const std::string& backoff() const { return backoff_; }
  /// Returns whether that is a change.
  bool set_backoff(const std::string& reason) { return std::exchange(backoff_, reason) != reason; }

 private:
  struct Reservation {
    std::string model;
    Cost worst;
  };

  void charge(const std::string& model, const Cost& cost);

  BudgetSettings budget_;
  std::map<std::string, Cost> spent_;
  std::int64_t day_ = 0;       ///< Since the Unix epoch.
  std::int64_t day_left_ = 0;  ///< What `day_` was before the clock was last set back.
  Cost today_;
  std::map<std::string, OutputNeeds> output_needs_;
  std::string backoff_;
  std::map<Ticket, Reservation> reservations_;
  Ticket next_ticket_ = 0;
};

}  // namespace kevo::models
