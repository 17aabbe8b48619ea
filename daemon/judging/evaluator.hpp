// The daemon's side of the judge for one target: it starts, feeds and replaces the workers.
// Every call blocks and is thread-safe: make them from a pool, never from the event loop.
// Compilations run side by side; work on a device takes turns. One Evaluator judges on one model of
// device; its copies, and those that it makes for other models, share its workers.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "daemon/judging/devices/worker_status.hpp"
#include "daemon/judging/judge_settings.hpp"
#include "evo/types/judgement.hpp"
#include "evo/types/kernel.hpp"
#include "gpu/protocol/binary.hpp"

namespace kevo {

/// The outcome of compiling: a binary to measure, or the rejection.
struct Build {
  std::optional<Judgement> rejection;
  Binary binary;
  Id code_hash;  ///< Equal hashes mean equal machine code and plan.
  double compile_ms = 0;
};

struct MeasureOptions {
  std::vector<std::string> extra_families;  ///< Verified as well as the usual ones.
  double best_ms = 0;  ///< The time to beat, if known: a far slower kernel is timed only briefly.
};

class Evaluator {
 public:
  /// Starts nothing until the first call. `programs` is the folder of the worker programs.
  Evaluator(Target target, const JudgeSettings& settings, const std::filesystem::path& programs,
            WorkerListener listener = {});

  /// On the model that suits the problem, which is that of `before` if it is still to be had.
  Evaluator for_problem(const std::string& problem, const Environment& before) const;

  /// On exactly this model. Its calls wait for devices that are set aside, and fail once stopped.
  Evaluator for_search(const Environment& where, std::stop_token stop) const;
  bool stopped() const;

  /// Throws Error, with the cure, if this machine cannot judge the target.
  Environment environment();

  /// Tests the problem itself and times its reference and baseline. Throws Error if it is unfit.
  Validation validate(const Problem& problem);

  // These four never throw: the judge's own failure is an `evaluator_error`.
  Build compile(const Problem& problem, const Candidate& candidate);
  Judgement measure(const Problem& problem, const Build& build, const MeasureOptions& options);
  Confirmation confirm(const Problem& problem, const Candidate& challenger,
                       const std::optional<Candidate>& champion);
  /// Builds an exported folder in the sandbox, and verifies and times it through its public header.
  Confirmation check_export(const Problem& problem, const Files& folder);

  /// Confirmation's timing step alone, for benchmarks of the judge. Throws Error.
  Confirmation race(const Problem& problem, const Build& challenger, const Build& champion);

  // The rest do not block.

  /// How many calls at once keep the compilers and the devices busy.
  int concurrency() const;

  /// The device workers; with a model, those that have it or may have.
  std::vector<WorkerStatus> workers(const Environment* model = nullptr) const;

  /// Frees the devices and their memory until the next call, unless one is in progress.
  void release();

  /// Kills the workers. Calls in progress, and later ones, fail at once.
  void shut_down();

 private:
  struct State;
  struct Place;

  template <class Answer, class Question>
  Answer ask_device(const Problem& problem, Question question, bool fresh);
  template <class Outcome>
  Confirmation carry_out(const Problem& problem, Outcome order_or_rejection);

  std::shared_ptr<State> state_;
  std::shared_ptr<Place> place_;
};

}  // namespace kevo
