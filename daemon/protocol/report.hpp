// The reply to the request `report`: what the search found in a period. Every list has a bound,
// so its size does not grow with the archive.
#pragma once

#include "daemon/protocol/kernels.hpp"

namespace kevo::api {

/// A longer pause in a problem's search counts as this long on the chart.
constexpr int max_pause_minutes = 10;

/// A kernel's time, and what its problem had used up in the period by then.
struct Point {
  double hours = 0;
  double usd = 0;
  double replies = 0;
  double time_ms = 0;
  KEVO_MEMBERS(hours, usd, replies, time_ms)
};

struct ProgressCurve {
  std::vector<Point> records;    ///< Each beat all before it; the first may predate the period.
  std::vector<Point> sample;     ///< Of the kernels that were right.
  std::vector<Point> champions;  ///< At their confirmed times.
  Point end;                     ///< All that was used up, and the best time.
  KEVO_MEMBERS(records, sample, champions, end)
};

struct Promotion {
  Id kernel;
  Timestamp when = 0;
  Confirmation confirmation;
  KEVO_MEMBERS(kernel, when, confirmation)
};

/// One step of a champion's lineage.
struct Ancestor {
  Id kernel;
  Id from;  ///< The step before; empty for the first.
  Origin origin = Origin::user;
  std::string model;
  std::string idea;
  KnobValues knobs;
  KnobValues earlier_knobs;
  std::optional<double> time_ms;
  std::optional<double> gain;
  int steps_left_out = 0;  ///< Just before this one.
  bool rewrites = false;   ///< Its source is not that of `from`.
  /// Both are empty unless it rewrites, and if they are too long to compare.
  std::string source;
  std::string earlier_source;
  KEVO_MEMBERS(kernel, from, origin, model, idea, knobs, earlier_knobs, time_ms, gain,
               steps_left_out, rewrites, source, earlier_source)
};

struct GridCell {
  int row = 0;
  int column = 0;
  Id kernel;
  double time_ms = 0;
  KEVO_MEMBERS(row, column, kernel, time_ms)
};

struct Grid {
  int island = 0;
  std::string strategy;
  int reseedings = 0;
  std::vector<std::string> row_labels;
  std::vector<std::string> column_labels;
  std::vector<GridCell> cells;
  KEVO_MEMBERS(island, strategy, reseedings, row_labels, column_labels, cells)
};

/// How many ideas had one outcome, and the most telling of them.
struct IdeaGroup {
  std::int64_t count = 0;
  std::vector<Idea> examples;
  KEVO_MEMBERS(count, examples)
};

struct IdeaOutcomes {
  IdeaGroup helped;
  IdeaGroup slower;
  IdeaGroup rejected;  ///< No kernel was right, or the best one failed its confirmation.
  std::int64_t no_effect = 0;
  KEVO_MEMBERS(helped, slower, rejected, no_effect)
};

struct Cause {
  std::string text;
  std::int64_t count = 0;  ///< Among the kernels that were read.
  Id example;
  KEVO_MEMBERS(text, count, example)
};

/// The kernels with one verdict other than `ok`.
struct Rejections {
  Verdict verdict = Verdict::wrong;
  std::int64_t count = 0;
  std::int64_t knob_variants = 0;
  std::int64_t read = 0;  ///< How many of the newest were read for their causes.
  std::vector<Cause> causes;
  KEVO_MEMBERS(verdict, count, knob_variants, read, causes)
};

/// A kernel that is surely faster than the champion in one case, and serves it in an export.
struct CaseChampion {
  Id kernel;  ///< Empty where the champion serves.
  Interval speedup;
  KEVO_MEMBERS(kernel, speedup)
};

struct ProblemReport {
  std::string name;
  std::string description;
  bool baseline_is_truth = false;
  std::vector<Case> cases;
  Validation validation;
  std::vector<std::string> trouble;
  std::optional<Promotion> champion;
  std::optional<Promotion> earlier_champion;  ///< The one when the period began.
  std::int64_t kernels = 0;                   ///< Those of the period that have been judged.
  ProgressCurve progress;
  std::vector<Ancestor> lineage;  ///< Oldest first.
  std::vector<Grid> grids;
  IdeaOutcomes ideas;
  std::vector<Rejections> rejections;
  std::vector<CaseChampion> case_champions;  ///< In the order of the cases.
  Advice advice = Advice::no_champion;
  std::string why;
  bool pinned = false;  ///< This and the next two are the champion's.
  bool outdated = false;
  PassedTests passed;
  std::vector<Withdrawal> withdrawals;  ///< Those of the period, and those that were exported.
  KEVO_MEMBERS(name, description, baseline_is_truth, cases, renamed("assessment", validation),
               trouble, champion, earlier_champion, kernels, renamed("course", progress), lineage,
               grids, ideas, rejections, case_champions, advice, why, pinned, outdated, passed,
               withdrawals)
};

struct ModelAccount {
  std::int64_t replies = 0;
  std::int64_t failed_calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  double usd = 0;
  std::int64_t kernels = 0;  ///< Sources that it wrote; knob variants do not count.
  std::int64_t right_kernels = 0;
  std::int64_t champions = 0;  ///< Knob variants of its sources count.
  KEVO_MEMBERS(replies, failed_calls, input_tokens, output_tokens, usd, kernels, right_kernels,
               champions)
};
using Accounts = std::map<std::string, ModelAccount>;

/// The interruptions of one kind and subject.
struct Outage {
  std::string kind;
  std::string subject;
  std::string text;  ///< Of the latest.
  Timestamp first = 0;
  Timestamp last = 0;
  std::int64_t count = 0;
  double seconds = 0;  ///< Of those that have ended.
  KEVO_MEMBERS(kind, subject, text, first, last, count, seconds)
};

struct Report {
  Timestamp since = 0;  ///< 0 for the whole archive.
  Timestamp until = 0;
  std::vector<ProblemReport> problems;
  Accounts models;                   ///< Of these problems' replies in the period.
  double spent_usd = 0;              ///< In all, as `status` gives it.
  std::vector<std::string> trouble;  ///< What is wrong now, besides each problem's own.
  std::vector<Outage> outages;       ///< The latest first.
  std::int64_t interruptions = 0;    ///< Also those that `outages` has no room for.
  std::map<std::string, std::optional<Champion>> best;  ///< By problem.
  KEVO_MEMBERS(since, until, problems, models, spent_usd, trouble, renamed("holdups", outages),
               interruptions, best)
};

}  // namespace kevo::api
