#pragma once

#include <optional>
#include <vector>

#include "evo/search/island.hpp"
#include "evo/types/judgement.hpp"

namespace kevo {

/// A kernel's quick time in one case.
struct CaseEntrant {
  Id kernel;
  Id source;
  double time_ms = 0;
};

/// A confirmed kernel that is surely faster than the champion in one case.
struct CaseHolder {
  CaseEntrant entrant;
  Interval gain;  ///< Over the present champion.
};

/// Who serves one of a problem's cases in place of the champion, and who might.
struct CaseContest {
  std::vector<CaseEntrant> entrants;  ///< Unconfirmed; fastest first, and one for a source.
  std::optional<CaseEntrant> champion;
  std::optional<CaseHolder> holder;
  int misses = 0;  ///< Confirmations spent on it in vain under this champion.

  void enter(const CaseEntrant& entrant);
  /// The entrant that is clearly faster than whoever serves the case. Each miss asks for more, so
  /// noise cannot cost confirmations without end.
  std::optional<Id> contender() const;

  /// Each takes in a confirmation, with the kernel's figures for this case.
  void crown(const CaseEntrant& entrant, const CaseFigures& figures);
  void challenge(const CaseEntrant& entrant, const CaseFigures& figures);
  void reject(const CaseEntrant& entrant);

 private:
  void withdraw(const CaseEntrant& entrant);
};

}  // namespace kevo
