// What the judge says of a kernel, and of a problem.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evo/types/environment.hpp"
#include "evo/types/measurement.hpp"

namespace kevo {

/// Raise it with any change that can turn a verdict. Champions are then confirmed again.
inline constexpr int judge_version = 2;

/// `evaluator_error` is the judge's own failure and is never held against the kernel.
enum class Verdict { ok, compile_error, forbidden, wrong, crash, timeout, evaluator_error };
constexpr auto names_of(Verdict) {
  return std::array{"ok",    "compile_error", "forbidden",      "wrong",
                    "crash", "timeout",       "evaluator_error"};
}

struct Judgement {
  Verdict verdict = Verdict::evaluator_error;
  std::string reason;                      ///< For people.
  std::string feedback;                    ///< The reason as a model sees it.
  std::string family;                      ///< The input family that caught it, if one did.
  std::optional<int> case_index;           ///< The case at which it was caught, if it was at one.
  std::uint64_t seed = 0;                  ///< From which the inputs were drawn.
  std::map<std::string, double> errors;    ///< Error over allowed, by family; above 1 is wrong.
  std::optional<Measurement> measurement;  ///< Present if it was `ok` and timed.
  Id code_hash;                            ///< Of the machine code and plan, once compiled.
  Id duplicate_of;                         ///< The kernel whose judgement this one repeats.
  std::map<std::string, double> stage_ms;  ///< Where the judge's time went.
};

inline Judgement rejection(Verdict verdict, const std::string& reason) {
  return {.verdict = verdict, .reason = reason, .feedback = reason};
}

/// An estimate and its confidence interval.
struct Interval {
  double value = 0;
  double low = 0;
  double high = 0;
};

enum class CheckOutcome { passed, failed, not_checked };
constexpr auto names_of(CheckOutcome) {
  return std::array{"passed", "failed", "not_checked"};
}

struct Check {
  std::string name;  ///< "families", "export", "memcheck", "racecheck" or "synccheck".
  CheckOutcome outcome = CheckOutcome::not_checked;
  std::string detail;
};

/// The baseline of a problem that has none of its own.
inline constexpr const char* plain_reference_name = "the plain reference";

struct BaselineTime {
  std::string name;
  double time_ms = 0;
  Interval speedup;        ///< Over this baseline; set only in a confirmation.
  std::string version;     ///< Of the installed code that it runs, which the problem does not hold.
  std::vector<int> cases;  ///< The indices of those that its figures are for; empty for all.

  bool covers(std::size_t case_index) const {
    return cases.empty() || std::ranges::count(cases, static_cast<int>(case_index)) != 0;
  }
};

/// A listed baseline that is not installed.
struct MissingBaseline {
  std::string name;
  std::string reason;

  bool operator==(const MissingBaseline&) const = default;
};

/// Counts of samples that were taken while the GPU held its clock back.
struct Throttling {
  int repeated = 0;
  int kept = 0;  ///< Because pauses did not end it.
};

/// The time of a call in the slowest case, when calls follow each other with no pause.
struct Sustained {
  int case_index = 0;
  double time_ms = 0;
  double baseline_ms = 0;  ///< Of that case's fastest baseline, under the same load.
  int sm_mhz = 0;          ///< The clock under the kernel's load; 0 if it is not known.
};

/// A confirmation's figures for one of the problem's cases.
struct CaseFigures {
  Interval time_ms;
  double baseline_ms = 0;
  Interval speedup;
  std::optional<Interval> gain;  ///< Over the champion, if there was one.
  bool wins = false;             ///< Faster here than that champion, beyond doubt.
  std::string baseline;          ///< The fastest here.
};

/// A would-be champion judged afresh. The figures are set only when the verdict is `ok`.
struct Confirmation {
  Judgement judgement;
  std::vector<Check> checks;
  Interval time_ms;
  std::string baseline;  ///< "PyTorch 2.11 eager", "cuBLAS", "the faster of A and B"
  double baseline_ms = 0;
  Interval speedup;  ///< Over the baseline.
  double worst_case_speedup = 0;
  std::vector<BaselineTime> baselines;  ///< All that were timed; each case's fastest counts.
  std::optional<Interval> gain;         ///< Over the champion, if there was one.
  bool crowned = false;                 ///< Right, and faster than any champion beyond doubt.
  int pairs = 0;
  std::vector<CaseFigures> cases;  ///< In the problem's order.
  /// Set when the race ended because the champion failed. The verdict is then `evaluator_error`,
  /// since that says nothing of the challenger.
  std::optional<Judgement> champion_failure;
  std::vector<MissingBaseline> missing_baselines;
  Throttling throttling;               ///< Counts a round of one case as a sample.
  std::optional<Sustained> sustained;  ///< Of a winner on a GPU, unless an input is `inout`.

  /// The race as a whole, or one of its cases. A kernel that wins nothing may be spared the
  /// sanitizers, so its confirmation is not a full one.
  bool wins_anything() const { return crowned || std::ranges::any_of(cases, &CaseFigures::wins); }
};

/// A problem that passed the judge's test of the problem itself.
struct Validation {
  Environment environment;
  std::string baseline;
  double baseline_ms = 0;
  std::vector<BaselineTime> baselines;  ///< All that were timed; each case's fastest counts.
  double reference_ms = 0;              ///< 0 if the reference is no kernel.
  std::int64_t memory_bytes = 0;        ///< The most that judging it held on the device at once.
  std::vector<std::string> warnings;
  std::vector<MissingBaseline> missing_baselines;
  std::vector<std::string> notes;  ///< On baselines; unlike warnings, they cast no doubt.
};

}  // namespace kevo
