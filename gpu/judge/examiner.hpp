// Runs programs on a problem's trials and checks every run against the truth.
#pragma once

#include <exception>
#include <map>
#include <optional>

#include "gpu/judge/operands.hpp"
#include "gpu/judge/truth_cache.hpp"

namespace kevo::gpu {

/// A program failed a trial.
struct Rejected : std::exception {
  explicit Rejected(Judgement why) : judgement(std::move(why)) {}
  const char* what() const noexcept override { return judgement.reason.c_str(); }

  Judgement judgement;
};

/// A program, and what its runs have shown so far.
struct Subject {
  std::unique_ptr<Program> program;
  std::map<std::string, double> errors;           ///< The worst for each trial name.
  std::map<std::string, std::uint64_t> verified;  ///< The checksum of good results, by trial.
};

class Examiner {
 public:
  /// Throws Error, with the size, if the problem does not fit the device.
  Examiner(Device& device, TruthCache& truths, CompiledProblem compiled, WorkerLimits limits);

  const Problem& problem() const { return compiled_.problem; }

  /// Both throw Rejected. `sample` returns the milliseconds of a run that was checked as well.
  void verify(Subject& subject, const Trial& trial);
  double sample(Subject& subject, const Trial& trial);

  /// For a baseline, which is timed even if it is inexact. Throws Fault.
  double sample_unchecked(Program& program, const Trial& trial);

  const Truth& truth(const Trial& trial);

  /// Gives back the tensors' memory until the next run.
  void release_operands();

 private:
  void stage(const Trial& trial);
  double run_and_check(Subject& subject, const Trial& trial, bool timed);
  void check_results(Subject& subject, const Trial& trial);

  Device& device_;
  TruthCache& truths_;
  CompiledProblem compiled_;
  WorkerLimits limits_;
  std::int64_t working_bytes_;
  std::uint64_t checksum_key_;
  std::unique_ptr<Program> wide_reference_;
  std::unique_ptr<Program> declared_reference_;
  std::optional<Operands> operands_;
  std::string staged_;  ///< The key of the trial whose inputs the operands hold.
};

/// From the system's source of randomness: a kernel must not be able to know its inputs.
std::uint64_t fresh_seed();

}  // namespace kevo::gpu
