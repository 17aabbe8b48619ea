#include "gpu/judge/validation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "gpu/judge/baseline_checks.hpp"
#include "gpu/judge/baselines.hpp"
#include "gpu/judge/input_checks.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

/// Stands in for a kernel that computes nothing: `write` sets each result, given its position.
class IdleProgram : public Program {
 public:
  using Write = std::function<void(const Call&, const Operand& result, std::size_t position)>;

  explicit IdleProgram(Write write) : write_(std::move(write)) {}

  double run(const Call& call) override {
    std::size_t position = 0;
    for (const Operand& operand : call.operands) {
      if (operand.writable) write_(call, operand, position++);
    }
    return 0;
  }

 private:
  Write write_;
};

void set_constant(Device& device, const Span& span, double value) {
  const TypeRange range = range_of(span.type);
  device.fill(span, {.pattern = Pattern::constant,
                     .gain = value,
                     .declared = span.type,
                     .low = range.lowest,
                     .high = range.highest});
}

double first_element(Device& device, const Span& span) {
  std::string bytes = device.read(*span.buffer, span.offset, size_of(span.type));
  return Elements{bytes.data(), span.type}.load(0);
}

std::map<std::string, IdleProgram::Write> idle_kernels(Device& device, const Problem& problem,
                                                       const Truth& truth) {
  std::vector<double> firsts;
  firsts.reserve(truth.outputs.size());
  for (const ExpectedOutput& output : truth.outputs) {
    firsts.push_back(first_element(device, output.values.span));
  }
  std::map<std::string, IdleProgram::Write> kernels;
  kernels["writes only zeros"] = [&device](const Call&, const Operand& result, std::size_t) {
    set_constant(device, result.span, 0);
  };
  if (std::ranges::any_of(firsts, [](double value) { return value != 0; })) {
    kernels["writes one constant"] = [&device, firsts](const Call&, const Operand& result,
                                                       std::size_t position) {
      set_constant(device, result.span, firsts[position]);
    };
  }
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    kernels["copies the input " + problem.inputs[i].name] =
        [&device, i](const Call& call, const Operand& result, std::size_t) {
          const Span& input = call.operands[i].span;
          if (result.output && input.count == result.span.count) device.convert(input, result.span);
        };
  }
  return kernels;
}

/// `reference` has no program where it is in Python, and so no kernel.
void refuse_unfit_problem(Device& device, Verifier& verifier, ProgramUnderTest& reference,
                          const std::vector<InputSet>& sets) {
  const Problem& problem = verifier.problem();
  check_given_inputs(device, problem, verifier.inputs(), sets);
  const Truth& truth = verifier.truth(sets.front());
  if (std::ranges::any_of(truth.outputs,
                          [](const ExpectedOutput& output) { return output.non_finite > 0; })) {
    throw Error(
        fmt::format("{} of {} leaves NaN or infinity in an output on normal inputs. Make it write "
                    "every element, and give an input a `range` if the operation has a domain",
                    problem.baseline_is_truth() ? "the baseline" : "the reference", problem.name));
  }
  const auto kernels = idle_kernels(device, problem, truth);
  if (const auto failure =
          reference.program ? first_failure(verifier, reference, sets) : std::nullopt) {
    throw Error(fmt::format(
        "{} of {} fails its own problem {}. {}",
        problem.has_reference() ? "the reference" : "the baseline", problem.name, *failure,
        problem.has_reference()
            ? "It should compute in double, and keep no partial results in its outputs; if "
              "rounding decides the result, set truth = \"declared\""
            : "As the truth, it must give the same results on every run; fix it, or add a "
              "reference"));
  }
  for (const auto& [deed, write] : kernels) {
    ProgramUnderTest idle{std::make_unique<IdleProgram>(write)};
    if (first_failure(verifier, idle, sets)) continue;
    throw Error(fmt::format(
        "a kernel that {} would pass {}, so a search would prove nothing. Check the reference, the "
        "inputs' ranges and the precision",
        deed, problem.name));
  }
}

Validation describe_baselines(const CompiledProblem& compiled, const Baselines& baselines) {
  Validation validation{.environment = compiled.environment,
                        .missing_baselines = baselines.missing,
                        .notes = baselines.notes};
  for (const Baseline& baseline : baselines.loaded) validation.baselines.push_back(baseline.label);
  return validation;
}

}  // namespace

Validation list_baselines(Device& device, const CompiledProblem& compiled,
                          const WorkerLimits& limits) {
  return describe_baselines(compiled, load_baselines(device, compiled, limits));
}

Validation validate(Device& device, Verifier& verifier, const CompiledProblem& compiled,
                    const WorkerLimits& limits, std::uint64_t seed) {
  const Problem& problem = compiled.problem;
  const std::vector<InputSet> timed = timed_sets(problem, seed);
  std::vector<InputSet> sets = screening_sets(problem, {}, seed);
  sets.insert(sets.begin(), timed.begin(), timed.end());

  ProgramUnderTest reference;
  if (problem.has_reference()) reference.program = device.load(compiled.reference, limits);
  if (problem.baseline_is_truth())
    reference.program = device.load_baseline(compiled.baseline.value());
  refuse_unfit_problem(device, verifier, reference, sets);

  // A reference that crashes a GPU on NaN should say so now, and not with the first kernel.
  for (const InputSet& set : family_sets(problem, problem.cases.front(), seed)) {
    if (set.family->is_non_finite() && problem.target == Target::cuda) verifier.truth(set);
  }

  Baselines baselines = load_baselines(device, compiled, limits);
  Validation validation = describe_baselines(compiled, baselines);
  verifier.set_up(baselines.loaded, timed);
  try {
    if (problem.has_reference())
      validation.reference_ms = median_time(verifier, *reference.program, timed);
    time_baselines(verifier, baselines.loaded, timed, validation);
  } catch (const Fault& fault) {
    throw Error(fmt::format("the baseline of {} failed: {}", problem.name, fault.what()));
  }
  check_main_baseline(verifier, baselines.loaded, sets, validation);
  validation.memory_bytes = device.peak_bytes();
  check_raced_baselines(verifier, baselines.loaded, sets, validation);
  return validation;
}

}  // namespace kevo::gpu
