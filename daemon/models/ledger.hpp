#pragma once

#include <map>
#include <string>
#include <string_view>

#include "daemon/models/cost.hpp"

namespace kevo::models {

/// What has been spent, and what is reserved for the calls in flight. Days are UTC.
class Ledger {
 public:
  using Ticket = std::uint64_t;

  /// `text` is empty or from `text()`; its reservations count as spent. Throws Error if damaged.
  Ledger(std::string_view text, const BudgetSettings& budget);
  std::string text() const;

  /// Starts a new day if one has come. A clock that is set back starts none.
  void advance_to(Timestamp now);

  /// Which cap would be passed, and the cure, even if the calls in flight cost nothing. Or empty.
  std::string shortfall(const Cost& worst) const;
  /// Whether it fits even if every call in flight costs its worst.
  bool can_reserve(const Cost& worst) const;
  Ticket reserve(const std::string& model, const Cost& worst);
  void settle(Ticket ticket, const Cost& actual);

  Cost spent() const;
  Cost spent_on(const std::string& model) const;

 private:
  struct Reservation {
    std::string model;
    Cost worst;
  };

  void charge(const std::string& model, const Cost& cost);

  BudgetSettings budget_;
  std::map<std::string, Cost> spent_;
  std::int64_t day_ = 0;  ///< Since the Unix epoch.
  Cost today_;
  std::map<Ticket, Reservation> reservations_;
  Ticket next_ticket_ = 0;
};

}  // namespace kevo::models
