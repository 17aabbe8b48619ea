// Kernels, their confirmations and champions, as replies and hooks show them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/protocol/members.hpp"
#include "evo/evidence/standings.hpp"
#include "evo/types/json.hpp"

namespace kevo {
KEVO_DECLARE_JSON(Withdrawal);
KEVO_DECLARE_JSON(PassedTests);
}  // namespace kevo

namespace kevo::api {

using Lines = std::vector<std::string>;
/// Error over allowed, by input family. Empty where the error is not finite.
using Errors = std::map<std::string, std::optional<double>>;

struct KernelRow {
  Id id;
  std::string problem;
  std::optional<Verdict> verdict;  ///< Empty until it is judged on this device and version.
  std::string reason;
  std::optional<Id> duplicate_of;
  std::optional<double> time_ms;  ///< The screening time, unless it is `confirmed`.
  bool confirmed = false;
  bool champion = false;
  bool pinned = false;
  bool outdated = false;   ///< Confirmed by an earlier judge, or against earlier baselines.
  bool withdrawn = false;  ///< It was a champion or was exported, and no longer stands.
  Origin origin = Origin::user;
  std::optional<std::string> model;
  KnobValues knobs;
  std::optional<std::string> idea;
  std::optional<Id> idea_id;
  std::vector<Id> parents;
  int island = 0;
  int generation = 0;
  int repairs = 0;
  Timestamp created = 0;
  KEVO_MEMBERS(id, problem, verdict, reason, duplicate_of, time_ms, confirmed, champion, pinned,
               outdated, withdrawn, origin, model, knobs, idea, idea_id, parents, island,
               generation, repairs, created)
};

/// The time of `before` over that of `after`, if they have times that can be compared.
inline std::optional<double> gain_between(const KernelRow& before, const KernelRow& after) {
  if (before.problem != after.problem || !before.time_ms || !after.time_ms) return std::nullopt;
  return *before.time_ms / *after.time_ms;
}

/// What qualifies every time that is measured on a problem.
struct Conditions {
  std::string problem;
  Target target = Target::cuda;
  std::string device;
  bool baseline_is_truth = false;
  double tolerance_factor = 1;
  Lines warnings;
  std::vector<MissingBaseline> missing_baselines;
  KEVO_MEMBERS(problem, target, device, baseline_is_truth, tolerance_factor, warnings,
               missing_baselines)
};

struct Speedup : Interval {
  KEVO_MEMBERS(renamed("speedup", value), renamed("speedup_low", low),
               renamed("speedup_high", high))
};

struct Timing {
  Interval time;
  Speedup speedup;
  double baseline_ms = 0;
  KEVO_MEMBERS(renamed("time_ms", time.value), renamed("time_low_ms", time.low),
               renamed("time_high_ms", time.high), flat(speedup), baseline_ms)
};

struct Baseline {
  std::string name;
  double time_ms = 0;
  Speedup speedup;  ///< Only a confirmation has one.
  std::string version;
  std::vector<int> cases;  ///< The indices of those that its figures are for; empty for all.
  KEVO_MEMBERS(name, time_ms, flat(speedup, speedup.value > 0), version, cases)
};

/// A kernel that is surely faster than the champion in one case.
struct CaseBest : Timing {
  Id id;
  KEVO_MEMBERS(flat<Timing>(*this), id)
};

struct CaseTiming : Timing {
  Case workload;  ///< Without the fixed dims.
  std::optional<CaseBest> champion;
  std::string baseline;  ///< The fastest here.
  KEVO_MEMBERS(flat<Timing>(*this), flat(workload), champion, baseline)
};

struct Figures : Timing {
  double worst_case_speedup = 0;
  std::string baseline;  ///< Names those of `baselines` that are fastest in a case.
  std::vector<Baseline> baselines;
  int pairs = 0;
  Throttling throttling;
  std::optional<Sustained> sustained;
  KEVO_MEMBERS(flat<Timing>(*this), worst_case_speedup, baseline, baselines, pairs, throttling,
               sustained)
};

/// The outcome of a confirmation. It has figures only if the verdict is `ok`.
struct Confirmed : Figures {
  Verdict verdict = Verdict::evaluator_error;
  std::string reason;
  Errors errors;
  std::optional<Measurement> measurement;
  std::vector<Check> checks;
  std::vector<CaseTiming> cases;
  KEVO_MEMBERS(flat<Figures>(*this, verdict == Verdict::ok), verdict, reason, errors, measurement,
               checks, cases)
};

/// Best first. `look_first` is surely faster than the baseline, but there is a doubt.
enum class Advice { ship, look_first, keep_baseline, no_champion };
constexpr auto names_of(Advice) {
  return std::array{"ship", "look_first", "keep_baseline", "no_champion"};
}

/// A confirmed kernel. It is `outdated` if one of its cases' own champions is.
struct Champion : KernelRow {
  Confirmed confirmation;
  Conditions conditions;
  Timestamp promoted = 0;
  Advice advice = Advice::no_champion;
  std::string why;  ///< Empty for `ship`.
  PassedTests passed;
  std::vector<Withdrawal> withdrawals;  ///< The problem's, oldest first.
  KEVO_MEMBERS(flat<KernelRow>(*this), flat(confirmation), flat(conditions),
               renamed("crowned", promoted), advice, why, passed, withdrawals)
};

/// How a kernel fared on another device, driver or version of its problem.
struct OtherContext {
  std::string device;
  Id version;
  Verdict verdict = Verdict::ok;
  std::optional<double> time_ms;
  KEVO_MEMBERS(device, version, verdict, time_ms)
};

/// One test of a kernel, or one thing that the user did with it.
struct EvidenceRow {
  Timestamp when = 0;
  Purpose purpose = Purpose::screen;
  Id version;
  Id context;
  bool present = true;  ///< It is of the problem's present context.
  int judge_version = 0;
  std::optional<Id> rival;
  std::string note;  ///< A failure's reason, the user's reason, or an export's folder.
  std::optional<Verdict> verdict;  ///< This and the rest are empty unless the kernel was run.
  std::optional<int> case_index;
  std::optional<std::string> seed;  ///< Text, since JSON's numbers do not hold 64 bits.
  std::optional<double> time_ms;
  KEVO_MEMBERS(when, purpose, version, context, present, judge_version, rival, note, verdict,
               renamed("case", case_index), seed, time_ms)
};

struct KernelDetails : KernelRow {
  Conditions conditions;
  std::string source;
  std::optional<Id> prompt;
  std::optional<std::string> prompt_text;
  std::optional<Reply> reply;
  std::vector<OtherContext> elsewhere;
  Errors errors;
  std::optional<Measurement> measurement;
  std::map<std::string, double> stage_ms;
  std::optional<Confirmed> confirmation;
  std::vector<EvidenceRow> evidence;  ///< Oldest first; of passed audits only the latest few.
  PassedTests passed;
  KEVO_MEMBERS(flat<KernelRow>(*this), flat(conditions), source, prompt, prompt_text, reply,
               elsewhere, errors, measurement, stage_ms, confirmation, evidence, passed)
};

/// A run of knob variants is one step, and so is a kernel with its failed tries.
struct LineageStep : KernelRow {
  std::optional<Id> from;      ///< The kernel of the step before.
  std::optional<double> gain;  ///< That one's time over this one's.
  KEVO_MEMBERS(flat<KernelRow>(*this), from, gain)
};

}  // namespace kevo::api
