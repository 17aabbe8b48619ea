#include "daemon/reporting/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"

namespace kevo::reporting {
namespace {

api::Lines doubts_about(const api::Champion& champion) {
  const api::Confirmed& confirmed = champion.confirmation;
  const api::Conditions& conditions = champion.conditions;
  api::Lines skipped;
  for (const Check& check : confirmed.checks) {
    if (check.outcome != CheckOutcome::passed) skipped.push_back(check.name);
  }
  // It lost its race, and became the champion only when the winner fell.
  if (conditions.target == Target::cuda &&
      std::ranges::count(confirmed.checks, "memcheck", &Check::name) == 0) {
    skipped.emplace_back("the sanitizers");
  }
  api::Lines doubts;
  const auto doubt_if = [&](bool holds, std::string doubt) {
    if (holds) doubts.push_back(std::move(doubt));
  };
  doubt_if(champion.outdated,
           "the judge, a baseline or kevo's library has changed since its confirmation, which "
           "`kevo run` repeats");
  doubt_if(confirmed.measurement && confirmed.measurement->below_floor,
           "it is faster than the device can move the data");
  doubt_if(confirmed.worst_case_speedup < 1,
           fmt::format("its worst case is {}x", figure_text(confirmed.worst_case_speedup)));
  doubt_if(confirmed.baseline == plain_reference_name, "it has beaten only the plain reference");
  for (const MissingBaseline& missing : conditions.missing_baselines) {
    doubts.push_back(fmt::format("it was not raced against {}, which is missing", missing.name));
  }
  const std::int64_t rounds =
      confirmed.pairs * std::max<std::int64_t>(1, std::ssize(confirmed.cases));
  doubt_if(confirmed.throttling.kept > rounds / 4, "it was timed while the GPU throttled");
  doubt_if(confirmed.sustained && confirmed.sustained->time_ms > confirmed.sustained->baseline_ms,
           "under sustained load it is slower than the baseline");
  doubt_if(conditions.baseline_is_truth, "it was checked only against the baseline");
  doubt_if(conditions.tolerance_factor > 1,
           fmt::format("it was allowed {:g} times the usual error", conditions.tolerance_factor));
  doubt_if(!skipped.empty(), fmt::format("{} did not run", fmt::join(skipped, ", ")));
  doubt_if(!conditions.warnings.empty(),
           "the problem has " + counted(std::ssize(conditions.warnings), "warning"));
  return doubts;
}

}  // namespace

std::pair<api::Advice, std::string> ship_advice(const api::Champion& champion) {
  using enum api::Advice;
  const std::string& baseline = champion.confirmation.baseline;
  const Interval& speedup = champion.confirmation.speedup;
  if (champion.origin == Origin::reference && baseline == plain_reference_name) {
    return {keep_baseline, "nothing has beaten the reference yet"};
  }
  if (speedup.high < 1) return {keep_baseline, "it is slower than " + baseline};
  if (speedup.low <= 1) return {keep_baseline, "it is not surely faster than " + baseline};
  const api::Lines doubts = doubts_about(champion);
  return {doubts.empty() ? ship : look_first, fmt::format("{}", fmt::join(doubts, "; "))};
}

}  // namespace kevo::reporting
