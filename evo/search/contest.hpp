#pragma once

#include <optional>
#include <vector>

#include "evo/search/case_contest.hpp"
#include "evo/search/island.hpp"
#include "evo/types/judgement.hpp"

namespace kevo {

/// Which kernels are worth a confirmation, and what came of those that had one.
struct Contest {
  std::optional<Member> champion;
  double bar_ms = 0;               ///< The slower of the champion's first and confirmed times.
  std::vector<Member> entrants;    ///< Fastest first; one for a source.
  std::vector<Member> examined;    ///< The latest to pass a confirmation.
  std::vector<Id> banned;          ///< The latest sources to fail one.
  std::vector<CaseContest> cases;  ///< One for each of the problem's cases, if it has several.

  /// `case_times_ms` are the kernel's quick times.
  void enter(const Member& member, const std::vector<double>& case_times_ms);
  void settle(const Member& member, const std::vector<double>& case_times_ms,
              const Confirmation& confirmation);

  /// The fastest entrant, or with none, a kernel that might win a case.
  std::optional<Id> contender() const;

 private:
  bool might_win(const Member& member) const;
  void enter_cases(const Member& member, const std::vector<double>& case_times_ms);
  void settle_cases(const Member& member, const std::vector<double>& case_times_ms,
                    const Confirmation& confirmation);
};

}  // namespace kevo
