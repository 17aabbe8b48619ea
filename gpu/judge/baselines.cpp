#include "gpu/judge/baselines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/judge/linked_libraries.hpp"
#include "gpu/judge/references.hpp"
#include "gpu/torch/torch_programs.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// A CPU's baseline runs on one core, as kernels do. Its name says so if it might use more: by
/// starting threads itself, or through a library.
Baseline load_native(Device& device, const BaselineSettings& settings, const Binary& library) {
  const auto imports = [&](const char* symbol) { return contains(library.image, symbol); };
  const std::array thread_starters{"GOMP_parallel", "pthread_create", "_M_start_thread",
                                   "thrd_create"};
  const bool links = !settings.libraries.empty() ||
                     std::ranges::any_of(settings.flags, [](const std::string& flag) {
                       return flag.starts_with("-l") || contains(flag, ".so");
                     });
  const bool limited =
      device.target() == Target::cpu && (links || std::ranges::any_of(thread_starters, imports));
  Baseline baseline{.program = device.load_baseline(library)};
  baseline.label = {.name = settings.name + (limited ? " on one core" : ""),
                    .version = describe_linked_libraries(library)};
  return baseline;
}

Baseline load_plain_reference(Device& device, const CompiledProblem& compiled,
                              const WorkerLimits& limits) {
  Baseline baseline{.program = load_declared(device, compiled, limits)};
  baseline.label = {.name = plain_reference_name, .version = baseline.program->version()};
  return baseline;
}

std::vector<Baseline> load_main_forms(Device& device, const CompiledProblem& compiled,
                                      const WorkerLimits& limits) {
  std::vector<Baseline> forms = start_torch_baselines(device, compiled.problem, limits);
  if (forms.empty() && compiled.baseline) {
    forms.push_back(load_native(device, compiled.problem.baseline, *compiled.baseline));
  }
  return forms;
}

BaselineOrAbsence load_listed(Device& device, const CompiledProblem& compiled,
                              const BaselineSettings& listed, const WorkerLimits& limits) {
  if (listed.is_python()) return start_torch_baseline(device, compiled.problem, listed, limits);
  if (compiled.unbuilt.contains(listed.name)) return compiled.unbuilt.at(listed.name);
  return load_native(device, listed, compiled.listed.at(listed.name));
}

std::vector<int> cases_without_baseline(const Problem& problem, const std::vector<Baseline>& all) {
  std::vector<int> left;
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    if (std::ranges::none_of(all, [&](const Baseline& each) { return each.label.covers(c); })) {
      left.push_back(static_cast<int>(c));
    }
  }
  return left;
}

}  // namespace

Baselines load_baselines(Device& device, const CompiledProblem& compiled,
                         const WorkerLimits& limits) {
  const Problem& problem = compiled.problem;
  const auto python = hold_python(problem, limits);  // or it would end after each missing baseline
  Baselines all{.loaded = load_main_forms(device, compiled, limits)};
  for (const BaselineSettings& listed : problem.baselines) {
    if (!listed.runs_on(compiled.environment.architecture)) {
      all.notes.push_back(fmt::format("{} is not raced, because it is for {}", listed.name,
                                      fmt::join(listed.architectures, " or ")));
      continue;
    }
    BaselineOrAbsence found = load_listed(device, compiled, listed, limits);
    if (const auto* absence = std::get_if<std::string>(&found)) {
      all.missing.push_back({listed.name, *absence});
      continue;
    }
    Baseline& baseline = all.loaded.emplace_back(std::get<Baseline>(std::move(found)));
    std::string& version = baseline.label.version;
    version += fmt::format("{}source {}", version.empty() ? "" : ", ", listed.digest);
    baseline.label.cases = listed.cases;
    baseline.only_raced = true;
  }
  const std::vector<int> left = cases_without_baseline(problem, all.loaded);
  if (left.empty()) return all;
  all.loaded.push_back(load_plain_reference(device, compiled, limits));
  if (left.size() < problem.cases.size()) all.loaded.back().label.cases = left;
  return all;
}

Baseline load_main_baseline(Device& device, const CompiledProblem& compiled,
                            const WorkerLimits& limits) {
  std::vector<Baseline> forms = load_main_forms(device, compiled, limits);
  if (forms.empty()) return load_plain_reference(device, compiled, limits);
  return std::move(forms.front());
}

}  // namespace kevo::gpu
