#include "gpu/judge/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "evo/vocabulary/error.hpp"
#include "gpu/judge/wrong_output.hpp"

namespace kevo::gpu {
namespace {

std::int64_t working_bytes(const Problem& problem) {
  DimValues largest;
  for (const Dim& dim : problem.dims) largest[dim.name] = dim.max;
  return truth_working_bytes(problem, largest);
}

Judgement judgement_of(const Problem& problem, const Trial& trial, const Fault& fault) {
  Judgement judgement = rejection(
      fault.verdict(), fmt::format("on {}: {}", describe_trial(problem, trial), fault.what()));
  judgement.family = trial.name;
  if (trial.family->held_out) {
    // The values would give the family away too.
    judgement.feedback = fmt::format(
        "on valid inputs of an undisclosed kind: {}. The kernel must be right for any values, "
        "whatever their sign, scale and order",
        fault.verdict() == Verdict::wrong ? "the result is wrong" : fault.what());
  }
  return judgement;
}

}  // namespace

std::uint64_t fresh_seed() {
  std::random_device source;
  return std::uint64_t{source()} << 32U | source();
}

Examiner::Examiner(Device& device, TruthCache& truths, CompiledProblem compiled,
                   WorkerLimits limits)
    : device_(device),
      truths_(truths),
      compiled_(std::move(compiled)),
      limits_(std::move(limits)),
      working_bytes_(working_bytes(compiled_.problem)),
      checksum_key_(fresh_seed()) {
  if (working_bytes_ > device.capacity()) {
    constexpr double gib = 1U << 30U;
    throw Error(fmt::format(
        "judging {} needs {:.1f} GiB, for its tensors in fp64 and a copy of its outputs, and the "
        "device has {:.1f} GiB to spare; make its dims smaller",
        problem().name, static_cast<double>(working_bytes_) / gib,
        static_cast<double>(device.capacity()) / gib));
  }
  wide_reference_ = device.load(compiled_.truth, limits_);
  declared_reference_ = device.load(compiled_.reference, limits_);
}

const Truth& Examiner::truth(const Trial& trial) {
  const std::string key = trial.key(problem());
  if (const Truth* known = truths_.find(key)) return *known;
  release_operands();
  truths_.shrink_to(device_.capacity() - working_bytes_);
  const References references{*wide_reference_, *declared_reference_,
                              std::max(limits_.run_seconds, 30.0)};
  return truths_.add(key, compute_truth(device_, problem(), references, trial));
}

void Examiner::release_operands() {
  operands_.reset();
  staged_.clear();
}

void Examiner::stage(const Trial& trial) {
  const std::string key = trial.key(problem());
  const double rescale = truth(trial).rescale;
  if (key == staged_) return;
  if (!operands_ || operands_->dims() != trial.values.dims) {
    operands_.emplace(device_, problem(), trial.values.dims, false);
  }
  operands_->stage(trial, rescale);
  staged_ = key;
}

void Examiner::verify(Subject& subject, const Trial& trial) {
  run_and_check(subject, trial, false);
}

double Examiner::sample(Subject& subject, const Trial& trial) {
  return run_and_check(subject, trial, true);
}

double Examiner::sample_unchecked(Program& program, const Trial& trial) {
  stage(trial);
  return operands_->run(program, std::max(limits_.run_seconds, 30.0), true);
}

double Examiner::run_and_check(Subject& subject, const Trial& trial, bool timed) {
  stage(trial);
  try {
    const double ms = operands_->run(*subject.program, limits_.run_seconds, timed);
    // The very bits that passed before need no second comparison.
    const std::uint64_t checksum = operands_->checksum(checksum_key_);
    const auto known = subject.verified.find(staged_);
    if (known == subject.verified.end() || known->second != checksum) {
      check_results(subject, trial);
      subject.verified[staged_] = checksum;
    }
    return ms;
  } catch (const Fault& fault) {
    staged_.clear();  // the margins may have lost their poison
    Judgement judgement = judgement_of(problem(), trial, fault);
    judgement.errors = subject.errors;
    throw Rejected(std::move(judgement));
  }
}

void Examiner::check_results(Subject& subject, const Trial& trial) {
  operands_->check_margins();
  const Truth& expected = truth(trial);
  const std::vector<Operand> results = operands_->results();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const ExpectedOutput& output = expected.outputs[i];
    const Finding finding =
        apply_rule(output.segments, output.tolerance,
                   device_.compare(output.comparison(device_, results[i].span)));
    constexpr double beyond_measure = 1e30;  // JSON has no infinity
    double& worst = subject.errors[trial.name];
    worst = std::max(worst, std::min(finding.ratio, beyond_measure));
    if (finding.passes()) continue;
    const bool passed_before = subject.verified.contains(staged_);
    throw Fault(Verdict::wrong,
                describe_wrong_output(device_, results[i], output, finding,
                                      poison_for(trial.family->placement)) +
                    (passed_before ? ". An earlier run on the same inputs was right, so the kernel "
                                     "has a race or keeps state between calls"
                                   : ""));
  }
}

}  // namespace kevo::gpu
