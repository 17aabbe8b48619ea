// The daemon's side of the judge for one target: it starts, feeds and replaces the workers.
// Every call blocks and is thread-safe: never make one from the event loop. Compilations run side
// by side; work on a device takes turns, by priority. One Evaluator judges on one type of device.
// Its copies, and those that it makes for single jobs, share its workers.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "daemon/judging/devices/worker_status.hpp"
#include "daemon/judging/judge_settings.hpp"
#include "daemon/judging/priority.hpp"
#include "evo/types/judgement.hpp"
#include "evo/types/kernel.hpp"
#include "gpu/protocol/messages.hpp"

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
  bool every_family = false;
  std::optional<int> only_case;  ///< See gpu::Measure.
};

class Compilers;

class Evaluator {
 public:
  /// Starts nothing until the first call. `programs` is the folder of the worker programs.
  Evaluator(Target target, const JudgeSettings& settings, const std::filesystem::path& programs,
            WorkerListener listener = {});

  /// For a user who waits. It judges on the type of device of `before` if the machine still has
  /// one, and else on the largest that the problem may use.
  Evaluator for_request(const std::string& problem, const Environment& before) const;
  /// On exactly this type. Its calls wait for devices that are set aside, and fail once cancelled.
  Evaluator for_search(const Environment& where, Priority priority, std::stop_token cancel) const;
  bool cancelled() const;

  /// Throws Error, with the fix, if this machine cannot judge the target.
  Environment environment();

  /// Tests the problem itself and times its reference and baseline. Throws Error if it is unfit.
  Validation validate(const Problem& problem);
  /// What a validation would now say of the baselines, but for their times. Throws Error.
  Validation installed_baselines(const Problem& problem);

  // These four never throw: the judge's own failure is an `evaluator_error`.
  Build compile(const Problem& problem, const Candidate& candidate);
  Judgement measure(const Problem& problem, const Build& build, const MeasureOptions& options);
  Confirmation confirm(const Problem& problem, const Candidate& challenger,
                       const std::optional<Candidate>& champion);
  /// Builds an exported folder in the sandbox, and verifies and times it through its public header.
  Confirmation check_export(const Problem& problem, const Files& folder);

  // These three throw Error for the judge's own failure.
  /// Verifies on every input family, with a fresh seed.
  Judgement audit(const Problem& problem, const Candidate& candidate);
  /// The same for the last main baseline, which is torch.compile where the problem asks for it.
  Judgement audit_baseline(const Problem& problem);
  /// Confirmation's paired timing alone.
  Confirmation race(const Problem& problem, const Build& challenger, const Build& champion);

  // For agents. These throw Error for the judge's own failure, and the first two need no device.
  /// `compiler`, and for the CPU `architecture`.
  Environment toolchain();
  /// The candidate as a kernel of any kind, or as an experiment.
  gpu::Compiled compile_as(const Problem& problem, const Candidate& candidate, gpu::Product product,
                           const std::string& architecture);
  /// One unchecked run on random inputs. The problem's data files, which every test uses, stay out.
  gpu::ToolOutput experiment(Problem problem, const Binary& program, std::size_t case_index);
  gpu::ToolOutput profile(const Problem& problem, const Binary& kernel, std::size_t case_index);

  // The rest do not block.

  /// How many calls at once keep the compilers and the devices busy.
  int concurrency() const;

  /// The device workers; with a type of device, those that have it or may have.
  std::vector<WorkerStatus> workers(const Environment* device_type = nullptr) const;

  /// Frees the devices and their memory until the next call, unless one is in progress.
  void release();

  /// Kills the workers. Calls in progress, and later ones, fail at once.
  void shut_down();

 private:
  struct State;
  struct Place;

  Compilers compilers() const;

  template <class Question>
  auto call_device(const Problem& problem, Question question, bool fresh);
  template <class Answer, class Question>
  Answer ask_device(const Problem& problem, Question question, bool fresh);
  template <class Outcome>
  Confirmation carry_out(const Problem& problem, Outcome order_or_rejection);

  std::shared_ptr<State> state_;
  std::shared_ptr<Place> place_;
};

}  // namespace kevo
