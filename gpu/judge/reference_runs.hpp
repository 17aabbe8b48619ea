#pragma once

#include <span>

#include "gpu/judge/operands.hpp"
#include "gpu/judge/references.hpp"

namespace kevo::gpu {

/// All that a truth is computed from.
struct TruthSources {
  Device& device;
  const Problem& problem;
  References& references;
  InputMaker& inputs;
};

/// Tensors for one input set, on which the problem's own programs run.
class ReferenceRuns {
 public:
  /// With `fp64`, every floating tensor is f64.
  ReferenceRuns(const TruthSources& sources, const InputSet& set, bool fp64)
      : sources_(sources),
        set_(set),
        operands_(sources.device, sources.problem, sources.inputs, set.values.dims, fp64) {}

  /// Each run finds these integers in its outputs. A reference in Python keeps those that are a
  /// valid order of ties.
  void suggest(std::span<const Operand> results) { suggested_ = results; }

  /// Returns the results, which hold until the next run. Throws Fault.
  std::vector<Operand> run(Program& program, double rescale, const Jitter& jitter = {}) {
    operands_.stage(set_, rescale, jitter);
    const Call& call = operands_.next_call(sources_.references.seconds, false);
    std::vector<Operand> results = operands_.results();
    for (std::size_t i = 0; i < suggested_.size(); ++i) {
      if (!results[i].output || is_floating(results[i].span.type)) continue;
      sources_.device.convert(suggested_[i].span, results[i].span);
    }
    program.run(call);
    return results;
  }

  /// For a program that the judge can do without: empty if it is absent or fails.
  std::vector<Operand> try_run(Program* program, double rescale, const Jitter& jitter = {}) {
    try {
      if (program != nullptr) return run(*program, rescale, jitter);
    } catch (const Fault&) {
      if (!sources_.device.is_usable()) throw;
    } catch (const ProblemCodeFailed&) {
      return {};
    }
    return {};
  }

 private:
  const TruthSources& sources_;
  const InputSet& set_;
  Operands operands_;
  std::span<const Operand> suggested_;
};

}  // namespace kevo::gpu
