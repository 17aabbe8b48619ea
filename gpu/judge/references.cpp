#include "gpu/judge/references.hpp"

#include <algorithm>

#include "gpu/judge/baselines.hpp"
#include "gpu/torch/torch_programs.hpp"

namespace kevo::gpu {

std::unique_ptr<Program> load_declared(Device& device, const CompiledProblem& compiled,
                                       const WorkerLimits& limits) {
  if (compiled.problem.has_reference()) return device.load(compiled.reference, limits);
  if (compiled.problem.baseline_is_truth()) return device.load_baseline(compiled.baseline.value());
  return start_torch_reference(device, compiled.problem, limits);
}

References load_references(Device& device, const CompiledProblem& compiled,
                           const WorkerLimits& limits) {
  References references{.declared = load_declared(device, compiled, limits),
                        .seconds = std::max(limits.run_seconds, 30.0)};
  const Problem& problem = compiled.problem;
  if (problem.has_reference()) {
    references.fp64 = device.load(compiled.truth, limits);
    references.single =
        compiled.single ? device.load(*compiled.single, limits) : references.declared;
    if (compiled.perturbed) references.perturbed = device.load(*compiled.perturbed, limits);
  } else if (!problem.baseline_is_truth()) {
    references.fp64 = references.declared;
    references.single = start_torch_reference(device, problem, limits, "single");
    references.perturbed = start_torch_reference(device, problem, limits, "perturbed");
    for (const char* variant : {"last_first", "rotated"}) {
      references.other_choices.push_back(start_torch_reference(device, problem, limits, variant));
    }
  }
  if (problem.truth == TruthKind::declared || problem.precision == Precision::fp64) {
    references.single = nullptr;  // the truth is then no better than it
  }
  references.baseline = [&, loaded = std::make_shared<Baseline>()]() -> const Baseline* {
    if (compiled.problem.baseline_is_truth()) return nullptr;
    if (!loaded->program) *loaded = load_main_baseline(device, compiled, limits);
    return loaded.get();
  };
  return references;
}

}  // namespace kevo::gpu
