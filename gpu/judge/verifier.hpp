// Runs programs on a problem's input sets and checks every run against the truth.
#pragma once

#include <exception>
#include <map>
#include <vector>

#include "gpu/judge/operands.hpp"
#include "gpu/judge/truth_cache.hpp"

namespace kevo::gpu {

/// A program failed an input set.
struct Rejected : std::exception {
  explicit Rejected(Judgement why) : judgement(std::move(why)) {}
  const char* what() const noexcept override { return judgement.reason.c_str(); }

  Judgement judgement;
};

/// What `judging` returns, or the rejection that it throws.
template <class Judging>
Judgement verdict_of(Judging judging) {
  try {
    return judging();
  } catch (const Rejected& rejected) {
    return rejected.judgement;
  } catch (const Fault& fault) {
    return rejection(fault.verdict(), fault.what());
  }
}

/// A program, and what its runs have shown so far.
struct ProgramUnderTest {
  std::unique_ptr<Program> program;
  std::map<std::string, double> errors;           ///< The worst for each input set name.
  std::map<std::string, std::uint64_t> verified;  ///< The checksum of good results, by input set.
  bool obeys_rules = true;  ///< Only kernels must; the problem's own programs need not.
};

class Verifier {
 public:
  /// Throws Error, with the size, if the problem does not fit the device.
  Verifier(Device& device, TruthCache& truths, CompiledProblem compiled, WorkerLimits limits);
  Verifier(const Verifier&) = delete;
  Verifier& operator=(const Verifier&) = delete;

  const Problem& problem() const { return compiled_.problem; }

  /// Throws Fault.
  std::unique_ptr<Program> load(const Binary& kernel) { return device_.load(kernel, limits_); }

  /// Both throw Rejected. `sample` returns the milliseconds of a call that was checked as well;
  /// a small one is timed in a batch with others like it.
  void verify(ProgramUnderTest& tested, const InputSet& set);
  double sample(ProgramUnderTest& tested, const InputSet& set, int repeats = 1);

  /// Verifies one batch of calls, which have the same dims. Throws Rejected.
  void verify_together(ProgramUnderTest& subject, const std::vector<InputSet>& batch) {
    run_and_check(subject, batch, false);
  }

  /// For a baseline, which is timed even if it is inexact. Throws Fault.
  double sample_unchecked(Program& program, const InputSet& set, int repeats = 1);

  /// The calls that one sample of this set times.
  std::size_t calls_in_sample(const InputSet& set) const { return timed_batch(set).size(); }

  /// Gives each its first, untimed run on the set of each of its cases. Throws Error if one fails.
  void set_up(const std::vector<Baseline>& baselines, const std::vector<InputSet>& sets);

  const Truth& truth(const InputSet& set);
  Device& device() { return device_; }
  const InputMaker& inputs() const { return inputs_; }

  /// Gives back the tensors' memory until the next run.
  void release_operands();

  /// The device's memory that no truth will need.
  std::int64_t spare_bytes() const { return device_.capacity() - working_bytes_; }

  /// About what it holds there while another problem is judged.
  std::int64_t idle_bytes() const;
  /// Keeps that much of the spare memory free of truths.
  void set_aside(std::int64_t bytes) { bytes_set_aside_ = bytes; }

  /// For input sets that will not be used again.
  void forget(const InputSet& set);
  void forget_results() { passed_.clear(); }

  /// Called before the problem's baseline may run for a truth.
  std::function<void()> before_calibrating;

 private:
  /// Results that were right, from any program.
  struct Passed {
    std::uint64_t checksum = 0;
    double ratio = 0;
  };

  /// The tensors of one call.
  struct Staged {
    Operands operands;
    std::string key;  ///< Of the input set whose inputs they hold.
  };

  const Truth& renew_truth(const InputSet& set, const Refinement& refinement);
  bool must_repeat_bits(const ProgramUnderTest& tested) const {
    return tested.obeys_rules && problem().rules.deterministic;
  }
  std::vector<InputSet> timed_batch(const InputSet& set) const;
  void stage(const std::vector<InputSet>& batch);
  double run(Program& program, std::size_t calls, double seconds, bool timed, int repeats);
  double run_and_check(ProgramUnderTest& tested, const std::vector<InputSet>& batch, bool timed,
                       int repeats = 1);
  /// Returns the error over what is allowed.
  double check_results(ProgramUnderTest& tested, const InputSet& set, const Staged& staged);

  Device& device_;
  TruthCache& truths_;
  CompiledProblem compiled_;
  WorkerLimits limits_;
  std::int64_t working_bytes_;
  std::int64_t bytes_set_aside_ = 0;
  std::uint64_t checksum_key_;
  std::shared_ptr<TorchBridge> python_;
  References references_;
  InputMaker inputs_;
  std::vector<Staged> staged_;
  std::map<std::string, Passed> passed_;  ///< The latest for each input set.
};

}  // namespace kevo::gpu
