#include "gpu/judge/references.hpp"

#include <algorithm>

#include "gpu/judge/linked_libraries.hpp"
#include "gpu/torch/torch_programs.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

std::unique_ptr<Program> load_declared(Device& device, const CompiledProblem& compiled,
                                       const WorkerLimits& limits) {
  if (compiled.problem.has_reference()) return device.load(compiled.reference, limits);
  if (compiled.problem.baseline_is_truth()) return device.load_baseline(compiled.baseline.value());
  return start_torch_reference(device, compiled.problem, limits);
}

/// A CPU's baseline runs on one core, as kernels do. Its name says so if it might use more: by
/// starting threads itself, or through a library.
std::string baseline_name(const CompiledProblem& compiled) {
  const BaselineSettings& settings = compiled.problem.baseline;
  const auto imports = [&](const char* symbol) {
    return contains(compiled.baseline->image, symbol);
  };
  const std::array thread_starters{"GOMP_parallel", "pthread_create", "_M_start_thread",
                                   "thrd_create"};
  const bool links = !settings.libraries.empty() ||
                     std::ranges::any_of(settings.flags, [](const std::string& flag) {
                       return flag.starts_with("-l") || contains(flag, ".so");
                     });
  const bool limited = compiled.problem.target == Target::cpu &&
                       (links || std::ranges::any_of(thread_starters, imports));
  return settings.name + (limited ? " on one core" : "");
}

}  // namespace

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
  references.baseline = [&,
                         loaded = std::make_shared<std::vector<Baseline>>()]() -> const Baseline* {
    if (compiled.problem.baseline_is_truth()) return nullptr;
    if (loaded->empty()) *loaded = load_baselines(device, compiled, limits);
    return &loaded->front();
  };
  return references;
}

std::vector<Baseline> load_baselines(Device& device, const CompiledProblem& compiled,
                                     const WorkerLimits& limits) {
  std::vector<Baseline> baselines = start_torch_baselines(device, compiled.problem, limits);
  if (baselines.empty() && compiled.baseline) {
    baselines.push_back({baseline_name(compiled), device.load_baseline(*compiled.baseline),
                         describe_linked_libraries(*compiled.baseline)});
    return baselines;
  }
  if (baselines.empty()) {
    baselines.push_back({plain_reference_name, load_declared(device, compiled, limits)});
  }
  for (Baseline& baseline : baselines) baseline.version = baseline.program->version();
  return baselines;
}

}  // namespace kevo::gpu
