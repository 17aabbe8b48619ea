// The replies that belong to one request each. methods.hpp says to which.
#pragma once

#include "daemon/protocol/kernels.hpp"

namespace kevo::api {

struct DaemonState {
  int pid = 0;
  std::string mode;
  std::string release;
  bool stopping = false;
  KEVO_MEMBERS(pid, mode, release, stopping)
};

struct ProblemsChanged {
  std::vector<std::string> problems;
  std::string mode;
  KEVO_MEMBERS(problems, mode)
};

struct Submitted {
  Id id;
  std::string problem;
  std::string state;
  bool has_model = false;
  Lines notes;
  KEVO_MEMBERS(id, problem, state, has_model, notes)
};

/// A kernel after `reject` or `pin`, and how its problem stands then.
struct Overruled : KernelRow {
  std::optional<Champion> best;
  std::vector<Withdrawal> withdrawals;
  KEVO_MEMBERS(flat<KernelRow>(*this), best, withdrawals)
};

/// The rival's time over the kernel's, with its interval.
struct Gain : Interval {
  KEVO_MEMBERS(renamed("gain", value), renamed("gain_low", low), renamed("gain_high", high))
};

struct RaceCase : Gain {
  Case workload;
  KEVO_MEMBERS(flat<Gain>(*this), flat(workload))
};

/// It has figures only if neither kernel failed.
struct Raced : Gain {
  Id id;
  Id rival;
  std::string device;
  std::optional<Id> failed;
  Verdict verdict = Verdict::ok;
  std::string reason;
  double time_ms = 0;
  int pairs = 0;
  std::vector<RaceCase> cases;
  KEVO_MEMBERS(flat<Gain>(*this, !failed), id, rival, device, failed, verdict, reason, time_ms,
               pairs, cases)
};

struct Checked : Confirmed {
  Conditions conditions;
  KEVO_MEMBERS(flat<Confirmed>(*this), flat(conditions))
};

struct PromptDetails {
  Id id;
  std::string kind;
  std::string problem;
  std::string model;
  std::string prompt;
  std::optional<Reply> reply;  ///< Of a conversation: its turns as one text, and their cost.
  int turn = 0;                ///< The one that a conversation waits for; else 0.
  int turns = 1;               ///< The most that it may take.
  std::string news;            ///< What its model has not seen: at first, the whole prompt.
  KEVO_MEMBERS(id, kind, problem, model, prompt, reply, turn, turns, renamed("new", news))
};

/// Where a reply leaves its prompt. Only a conversation can be in the last two states.
enum class PromptState { closed, needs_turn, needs_device };
constexpr auto names_of(PromptState) {
  return std::array{"closed", "needs_turn", "needs_device"};
}

/// What a reply to a prompt led to.
struct Told {
  Id id;
  std::vector<Id> kernels;
  std::vector<PromptDetails> prompts;
  int turn = 0;  ///< Its number, if the reply was a turn of a conversation.
  PromptState state = PromptState::closed;
  std::string results;  ///< Of a turn's tool calls.
  KEVO_MEMBERS(id, kernels, prompts, turn, state, results)
};

struct Record {
  std::string kind;  ///< Which of the next three is set: "kernel", "idea" or "prompt".
  KernelDetails kernel;
  Idea idea;
  PromptDetails prompt;
  std::optional<std::string> loaded_from;
  void members(auto& codec) {
    codec("kind, loaded_from", kind, loaded_from);
    if (kind == "kernel") codec("", flat(kernel));
    if (kind == "idea") codec("", flat(idea));
    if (kind == "prompt") codec("", flat(prompt));
  }
};

/// Each takes a bounded amount of work, so one may be short or empty before the end.
template <class Item>
struct PageOf {
  std::vector<Item> items;
  std::string next;  ///< Empty at the end.
  KEVO_MEMBERS(items, next)
};

/// The first line of an idea or a source that holds some text.
struct Match {
  Id id;
  std::string kind;
  std::string problem;
  std::int64_t line = 0;
  std::int64_t count = 0;  ///< In all its lines.
  std::string before;
  std::string match;
  std::string after;
  KEVO_MEMBERS(id, kind, problem, line, count, before, match, after)
};

/// Along first parents, oldest first.
struct Lineage {
  std::vector<LineageStep> steps;
  Id next;  ///< Unless it is empty, the steps before these are its lineage.
  KEVO_MEMBERS(steps, next)
};

struct Elite {
  Id id;
  double time_ms = 0;
  std::string cell;
  int row = 0;
  int column = 0;
  KEVO_MEMBERS(id, time_ms, cell, row, column)
};

struct Island {
  int index = 0;
  std::string strategy;
  int steps_without_gain = 0;
  int reseedings = 0;
  Lines row_labels;
  Lines column_labels;
  std::vector<Elite> elites;  ///< Fastest first.
  KEVO_MEMBERS(index, strategy, steps_without_gain, reseedings, row_labels, column_labels, elites)
};

struct ExportCheck : Confirmed {
  double archive_ms = 0;  ///< The time that the archive predicts.
  KEVO_MEMBERS(flat<Confirmed>(*this), archive_ms)
};

struct ExportedKernel : Champion {
  std::optional<ExportCheck> check;
  std::optional<std::string> folder;  ///< Set by the client, once it has written the files.
  KEVO_MEMBERS(flat<Champion>(*this), check, folder)
};

struct Export {
  ExportedKernel best;
  Files files;
  std::vector<Id> kernels;  ///< All that it holds, for the request `exported`.
  KEVO_MEMBERS(best, files, kernels)
};

struct StagingFolder {
  std::string folder;
  KEVO_MEMBERS(folder)
};

struct Backup {
  std::int64_t bytes = 0;
  KEVO_MEMBERS(bytes)
};

struct Compaction {
  std::int64_t bytes_before = 0;
  std::int64_t bytes = 0;
  std::int64_t repaired = 0;
  KEVO_MEMBERS(bytes_before, bytes, renamed("mended", repaired))
};

struct Contents {
  std::int64_t kernels = 0;
  std::int64_t ideas = 0;
  std::int64_t replies = 0;
  KEVO_MEMBERS(kernels, ideas, replies)
};

struct ArchiveCheck : Contents {
  bool ok = false;
  std::int64_t judgements = 0;
  std::int64_t damage = 0;  ///< Faults that `gc` cannot repair.
  std::int64_t repairable = 0;
  Lines faults;  ///< The first few of both kinds.
  KEVO_MEMBERS(flat<Contents>(*this), ok, judgements, damage, renamed("mendable", repairable),
               faults)
};

struct Bundled : Contents {
  std::string problem;
  std::optional<Id> champion;
  KEVO_MEMBERS(flat<Contents>(*this), problem, champion)
};

/// The contents are those that are new to the archive.
struct Merged : Contents {
  std::string problem;
  bool merged = false;
  std::int64_t to_judge = 0;
  std::int64_t left_out = 0;
  std::optional<std::string> state;
  Lines notes;
  Lines untrusted;  ///< If it was left out for want of `trust`: the files that would have run.
  KEVO_MEMBERS(flat<Contents>(*this), problem, merged, to_judge, left_out, state, notes, untrusted)
};

struct Device {
  Environment environment;
  bool usable = false;
  std::string reason;
  KEVO_MEMBERS(flat(environment), usable, reason)
};

enum class Grade { ok, warning, failed };
constexpr auto names_of(Grade) {
  return std::array{"ok", "warning", "failed"};
}

/// The outcome of one of `kevo doctor`'s checks.
struct Finding {
  std::string check;
  Grade outcome = Grade::ok;
  std::string detail;  ///< With the fix, unless it is ok.
  KEVO_MEMBERS(check, outcome, detail)
};

}  // namespace kevo::api
