// Puts contenders to confirmation, one at a time for each problem. A confirmation costs many
// ordinary judgements of device time, so a contender waits for the gains around it to settle.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "daemon/scheduling/journal.hpp"
#include "daemon/scheduling/judges.hpp"
#include "daemon/scheduling/model_desk.hpp"
#include "daemon/scheduling/retries.hpp"

namespace kevo {

class Confirmer {
 public:
  Confirmer(Journal& journal, Judges& judges, const ModelDesk& models, const Signals& signals)
      : journal_(journal), judges_(judges), models_(models), signals_(signals) {}

  /// For a problem that is being searched.
  void advance(const std::string& problem, bool queue_drained);

  /// For one whose search has stopped. Returns true once its fastest right kernel has had its turn.
  bool conclude(const std::string& problem);

  /// A contender waits or is being confirmed.
  bool busy(const std::string& problem) const;

  std::string trouble(const std::string& problem) const;
  void forget_trouble(const std::string& problem);

 private:
  struct Lane {
    bool in_flight = false;
    bool concluded = false;
    std::optional<Clock::time_point> waiting_since;
    Id failed_on;  ///< The kernel that `retries` is about.
    Retries retries;
  };

  std::optional<Id> contender(const std::string& problem) const;
  void start(const std::string& problem, const Id& contender, bool concluding);
  void finish(const Kernel& kernel, const Confirmation& confirmation, bool concluding);

  Journal& journal_;
  Judges& judges_;
  const ModelDesk& models_;
  const Signals& signals_;
  std::map<std::string, Lane> lanes_;
};

}  // namespace kevo
