#pragma once

#include <optional>
#include <vector>

#include "evo/search/island.hpp"
#include "evo/vocabulary/judgement.hpp"

namespace kevo {

/// Which kernels are worth a confirmation, and what came of those that had one.
struct Contest {
  std::optional<Member> champion;
  double bar_ms = 0;             ///< The slower of the champion's first and confirmed times.
  std::vector<Member> entrants;  ///< Fastest first; one for a source.
  std::vector<Member> examined;  ///< The latest to pass a confirmation.
  std::vector<Id> banned;        ///< The latest sources to fail one.

  void enter(const Member& member);
  void settle(const Member& member, const Confirmation& confirmation);

 private:
  bool might_win(const Member& member) const;
};

}  // namespace kevo
