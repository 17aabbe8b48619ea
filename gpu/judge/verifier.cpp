#include "gpu/judge/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/expression.hpp"
#include "gpu/judge/shapes.hpp"
#include "gpu/judge/wrong_output.hpp"
#include "util/error.hpp"

namespace kevo::gpu {
namespace {

std::int64_t working_bytes(const Problem& problem, Effort effort) {
  std::int64_t bytes = 0;
  for (const DimValues& corner : extreme_sizes(problem)) {
    bytes = std::max(bytes, truth_working_bytes(problem, corner, effort));
  }
  return bytes;
}

std::vector<Finding> findings_on(Device& device, const Truth& truth,
                                 const std::vector<Operand>& results) {
  std::vector<Finding> findings;
  findings.reserve(truth.outputs.size());
  for (const ExpectedOutput& output : truth.outputs) {
    findings.push_back(output.check(device, results[findings.size()].span));
  }
  return findings;
}

double worst_ratio(const std::vector<Finding>& findings) {
  return findings.empty() ? 0 : std::ranges::max(findings, {}, &Finding::ratio).ratio;
}

void note_error(ProgramUnderTest& tested, const InputSet& set, double ratio) {
  constexpr double beyond_measure = 1e30;  // JSON has no infinity
  double& worst = tested.errors[set.name];
  worst = std::max(worst, std::min(ratio, beyond_measure));
}

Judgement judgement_of(const Problem& problem, const ProgramUnderTest& tested, const InputSet& set,
                       const Fault& fault) {
  Judgement judgement = rejection(
      fault.verdict(), fmt::format("on {}: {}", describe_set(problem, set), fault.what()));
  judgement.family = set.name;
  judgement.errors = tested.errors;
  const auto at = std::ranges::find_if(problem.cases, [&](const Case& each) {
    return each.dims == set.values.dims && each.scalars == set.values.scalars;
  });
  if (at != problem.cases.end())
    judgement.case_index = static_cast<int>(at - problem.cases.begin());
  return judgement;
}

}  // namespace

Verifier::Verifier(Device& device, TruthCache& truths, CompiledProblem compiled,
                   WorkerLimits limits)
    : device_(device),
      truths_(truths),
      compiled_(std::move(compiled)),
      limits_(std::move(limits)),
      working_bytes_(working_bytes(compiled_.problem, Effort::calibrated)),
      checksum_key_(fresh_seed()),
      inputs_(device, compiled_.problem, compiled_.inputs, limits_) {
  const std::int64_t needed = working_bytes(problem(), Effort::probed);
  if (needed > device.capacity()) {
    constexpr double gib = 1U << 30U;
    throw Error(fmt::format(
        "judging {} needs {:.1f} GiB, for its tensors and their copies in fp64, and the "
        "device has {:.1f} GiB to spare; make its dims smaller",
        problem().name, static_cast<double>(needed) / gib,
        static_cast<double>(device.capacity()) / gib));
  }
  // A rejection needs the baseline. On a CPU, loading PyTorch would disturb the timing.
  if (problem().target == Target::cuda) python_ = start_python_early(problem(), limits_);
  references_ = load_references(device, compiled_, limits_);
}

const Truth& Verifier::truth(const InputSet& set) {
  const Truth* known = truths_.find(set.key(problem()));
  return known != nullptr ? *known : renew_truth(set, {});
}

const Truth& Verifier::renew_truth(const InputSet& set, const Refinement& refinement) {
  const auto held = device_.lock.for_verifying();
  const std::string key = set.key(problem());
  truths_.remove(key);
  // PyTorch's intermediate tensors are of a size that is not known ahead.
  const bool in_python = problem().defined_in_python();
  truths_.shrink_to((spare_bytes() - bytes_set_aside_) / (in_python ? 3 : 1));
  return truths_.add(key,
                     compute_truth({device_, problem(), references_, inputs_}, set, refinement));
}

std::int64_t Verifier::idle_bytes() const {
  constexpr std::int64_t python_bytes = 1 << 30;
  const bool holds_inputs = !problem().data.empty() || problem().files.contains("inputs.py");
  return python_bytes + (holds_inputs ? working_bytes_ / 2 : 0);
}

void Verifier::forget(const InputSet& set) {
  truths_.remove(set.key(problem()));
  passed_.erase(set.key(problem()));
}

void Verifier::release_operands() {
  staged_.clear();
}

/// Each call has values of its own, so that none can gain from what another left behind.
std::vector<InputSet> Verifier::timed_batch(const InputSet& set) const {
  return batch_of(set, device_.batch_size(bytes_moved(problem(), set.values),
                                          flops_of(problem(), set.values), set.values.cache));
}

void Verifier::stage(const std::vector<InputSet>& batch) {
  std::vector<double> rescales;
  rescales.reserve(batch.size());
  for (const InputSet& set : batch) rescales.push_back(truth(set).rescale);
  const DimValues& dims = batch.front().values.dims;
  if (!staged_.empty() && staged_.front().operands.dims() != dims) release_operands();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (i == staged_.size())
      staged_.push_back({Operands(device_, problem(), inputs_, dims, false)});
    const std::string key = batch[i].key(problem());
    if (key == staged_[i].key) continue;
    staged_[i].operands.stage(batch[i], rescales[i]);
    staged_[i].key = key;
  }
}

double Verifier::run(Program& program, std::size_t calls, double seconds, bool timed, int repeats) {
  std::vector<Call> batch;
  batch.reserve(calls);
  for (Staged& each : std::span(staged_).first(calls))
    batch.emplace_back(each.operands.next_call(seconds, timed)).repeats = repeats;
  return calls == 1 ? program.run(batch.front()) : program.run_batch(batch);
}

void Verifier::verify(ProgramUnderTest& tested, const InputSet& set) {
  if (truth(set).outputs.empty()) return;
  run_and_check(tested, {set}, false);
  if (must_repeat_bits(tested)) run_and_check(tested, {set}, false);
}

double Verifier::sample(ProgramUnderTest& tested, const InputSet& set, int repeats) {
  return run_and_check(tested, timed_batch(set), true, repeats);
}

double Verifier::sample_unchecked(Program& program, const InputSet& set, int repeats) {
  const std::vector<InputSet> batch = timed_batch(set);
  stage(batch);
  return run(program, batch.size(), references_.seconds, true, repeats);
}

void Verifier::set_up(const std::vector<Baseline>& baselines, const std::vector<InputSet>& sets) {
  const auto held = device_.lock.for_timing();  // they tune themselves by timing
  for (const Baseline& baseline : baselines) {
    try {
      for (std::size_t c = 0; c < sets.size(); ++c) {
        if (baseline.label.covers(c)) sample_unchecked(*baseline.program, sets[c]);
      }
    } catch (const std::exception& error) {
      throw Error(fmt::format("the baseline of {}, {}, failed: {}", problem().name,
                              baseline.label.name, error.what()));
    }
  }
}

double Verifier::run_and_check(ProgramUnderTest& tested, const std::vector<InputSet>& batch,
                               bool timed, int repeats) {
  const auto held = device_.lock.for_verifying();
  stage(batch);
  try {
    const double ms = run(*tested.program, batch.size(), limits_.run_seconds, timed, repeats);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      // The very bits that passed before need no second comparison.
      const std::uint64_t checksum = staged_[i].operands.checksum(checksum_key_);
      const auto known = tested.verified.find(staged_[i].key);
      if (known != tested.verified.end() && known->second == checksum) continue;
      const auto passed = passed_.find(staged_[i].key);
      if (passed == passed_.end() || passed->second.checksum != checksum) {
        const double ratio = check_results(tested, batch[i], staged_[i]);
        passed_[staged_[i].key] = {checksum, ratio};
      }
      note_error(tested, batch[i], passed_[staged_[i].key].ratio);
      if (must_repeat_bits(tested) && known != tested.verified.end()) {
        throw Fault(Verdict::forbidden,
                    "two runs gave results that differ in their bits, and the problem demands "
                    "deterministic = true. Add in a fixed order, and so not with floating-point "
                    "atomics");
      }
      tested.verified[staged_[i].key] = checksum;
    }
    return ms;
  } catch (const Fault& fault) {
    for (Staged& each : staged_) each.key.clear();  // the margins may have lost their poison
    throw Rejected(judgement_of(problem(), tested, batch.front(), fault));
  }
}

double Verifier::check_results(ProgramUnderTest& tested, const InputSet& set,
                               const Staged& staged) {
  staged.operands.check_margins();
  const std::vector<Operand> results = staged.operands.results();
  const Truth* expected = &truth(set);
  std::vector<Finding> findings = findings_on(device_, *expected, results);
  // A truth that followed one kernel's order of ties has to follow the next one's anew.
  bool follows_another = expected->effort == Effort::calibrated && problem().defined_in_python() &&
                         std::ranges::any_of(results, [](const Operand& result) {
                           return !is_floating(result.span.type);
                         });
  while (worst_ratio(findings) > 1 &&
         (expected->effort != Effort::calibrated || std::exchange(follows_another, false))) {
    const Effort more = expected->effort == Effort::rough ? Effort::probed : Effort::calibrated;
    if (consults_baseline(set, more) && before_calibrating) before_calibrating();
    expected = &renew_truth(set, {more, expected->rescale, results});
    findings = findings_on(device_, *expected, results);
  }

  const auto failed = std::ranges::find_if_not(findings, &Finding::passes);
  if (failed == findings.end()) return worst_ratio(findings);
  note_error(tested, set, worst_ratio(findings));
  const std::size_t i = failed - findings.begin();
  std::string reason = describe_wrong_output(device_, results[i], expected->outputs[i], *failed,
                                             poison_for(set.family->placement));
  if (tested.verified.contains(staged.key)) {
    reason +=
        ". An earlier run on the same inputs was right, so the kernel has a race or keeps "
        "state between calls";
  }
  if (!expected->baseline_remark.empty()) reason += ". " + expected->baseline_remark;
  throw Fault(Verdict::wrong, reason);
}

}  // namespace kevo::gpu
