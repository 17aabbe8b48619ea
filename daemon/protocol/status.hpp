// The state of the searches, as replies, events and hooks show it.
#pragma once

#include "daemon/protocol/kernels.hpp"
#include "evo/types/event.hpp"

namespace kevo::api {

using VerdictCounts = std::map<std::string, std::int64_t>;

struct Funnel {
  std::int64_t ideas = 0;
  std::int64_t code_replies = 0;
  std::int64_t repair_replies = 0;
  std::int64_t compiled_first_try = 0;
  std::int64_t compiled_within_one_repair = 0;
  std::int64_t verified_first_try = 0;
  std::int64_t verified_within_one_repair = 0;
  std::int64_t champions = 0;
  KEVO_MEMBERS(ideas, code_replies, repair_replies, compiled_first_try, compiled_within_one_repair,
               verified_first_try, verified_within_one_repair, champions)
};

struct ProblemStatus : Conditions {
  Id version;
  std::string state;
  Environment environment;
  std::int64_t memory_bytes = 0;
  std::string baseline;
  double baseline_ms = 0;
  std::vector<Baseline> baselines;
  double reference_ms = 0;
  bool seeds = true;
  std::optional<Champion> best;
  std::vector<Withdrawal> withdrawals;  ///< Oldest first.
  std::optional<double> gain_24h;       ///< Over the champion of a day ago, if there was one.
  std::vector<double> trend;            ///< The champion's speed-up over that day; only if `live`.
  std::int64_t kernels = 0;
  std::int64_t duplicates = 0;
  VerdictCounts verdicts;
  Funnel funnel;
  std::int64_t queued_kernels = 0;
  std::int64_t open_prompts = 0;
  std::int64_t parked_prompts = 0;  ///< The open ones that wait for `tell`.
  std::int64_t pending_turns = 0;   ///< Turns of conversations with calls still to carry out.
  Lines trouble;
  Lines notes;  ///< On its baselines.
  KEVO_MEMBERS(flat<Conditions>(*this), version, state, environment, memory_bytes, baseline,
               baseline_ms, baselines, reference_ms, seeds, best, withdrawals, gain_24h, trend,
               kernels, duplicates, verdicts, funnel, queued_kernels, open_prompts, parked_prompts,
               pending_turns, trouble, notes)
};

struct Model {
  std::string name;
  std::string api;
  bool available = true;
  std::string trouble;
  int calls = 0;
  KEVO_MEMBERS(name, api, available, trouble, calls)
};

struct Worker {
  std::string name;
  Target target = Target::cuda;
  std::string device;
  std::string state;
  std::string detail;
  std::int64_t evaluations = 0;
  KEVO_MEMBERS(name, target, device, state, detail, evaluations)
};

/// The reply to `run`, and the members of its event `started`.
struct Summary {
  std::string mode;
  std::vector<ProblemStatus> problems;
  std::vector<Model> models;
  double spent_usd = 0;
  std::optional<double> budget_usd;
  Lines trouble;  ///< What concerns no one problem, such as a full disk.
  KEVO_MEMBERS(mode, problems, models, spent_usd, budget_usd, trouble)
};

struct Status : Summary {
  int pid = 0;
  std::string archive;
  Funnel funnel;
  VerdictCounts verdicts;
  std::vector<Worker> workers;
  std::vector<Event> events;  ///< Only if `live`.
  KEVO_MEMBERS(flat<Summary>(*this), pid, archive, funnel, verdicts, workers, events)
};

/// The event that a run gets each second.
struct Progress {
  std::string kind = "progress";
  std::int64_t judged = 0;
  std::int64_t queued = 0;
  std::int64_t open_prompts = 0;
  std::vector<Id> confirming;
  std::int64_t calls = 0;  ///< In flight.
  bool idle = true;
  bool finishing = false;
  double spent_usd = 0;
  std::optional<double> budget_usd;
  std::optional<double> seconds_left;
  KEVO_MEMBERS(kind, confirming, judged, queued, open_prompts, calls, idle, finishing, spent_usd,
               budget_usd, seconds_left)
};

}  // namespace kevo::api
