#pragma once

#include <string>

#include "util/id.hpp"
#include "util/json.hpp"
#include "util/names.hpp"

namespace kevo {

enum class EventKind {
  validating,
  ideas,
  judged,
  fastest,
  confirming,
  confirmed,
  champion,
  withdrawn,
  user,  ///< What a command did.
  note,
  trouble,
  recovered,
  yield,
  hours,
  restart
};
constexpr auto names_of(EventKind) {
  return std::array{"assessing", "ideas",     "judged",    "fastest", "confirming",
                    "confirmed", "champion",  "withdrawn", "user",    "note",
                    "trouble",   "recovered", "yield",     "hours",   "restart"};
}

/// Something worth a line in the log and in `kevo run`.
struct Event {
  EventKind kind = EventKind::trouble;
  std::string problem;  ///< Empty if it concerns them all.
  Id kernel;
  std::string text;
  Timestamp when = 0;  ///< Set as it is announced.

  bool operator==(const Event&) const = default;
};
KEVO_DECLARE_JSON(Event);

}  // namespace kevo
