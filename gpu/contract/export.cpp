#include "gpu/contract/export.hpp"

#include <fmt/format.h>

#include "evo/types/json.hpp"
#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/model_new.hpp"
#include "gpu/contract/export/solutions.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/export/torch_package.hpp"
#include "gpu/contract/export_code.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

ExportedKernels kernels_of_export(const Champion& champion, const ExportExtras& extras) {
  ExportedKernels exported{.environment = champion.environment,
                           .champion = champion.kernel.candidate};
  const auto note_reentrant = [&](const Champion& each) {
    const auto& measurement = each.confirmation.judgement.measurement;
    if (measurement && measurement->resources.reentrant)
      exported.reentrant.push_back(each.kernel.candidate);
  };
  note_reentrant(champion);
  for (const std::optional<Champion>& own : extras.case_champions) {
    exported.case_champions.push_back(own ? std::optional(own->kernel.candidate) : std::nullopt);
    if (own) note_reentrant(*own);
  }
  if (extras.fallback) exported.fallback = extras.fallback->candidate;
  return exported;
}

/// For each case, the kernel to which the dispatcher sends it.
std::vector<const Champion*> kernel_for_each_case(const Problem& problem, const Champion& champion,
                                                  const ExportExtras& extras) {
  const ExportedKernels exported = kernels_of_export(champion, extras);
  std::vector<const Champion*> kernels(problem.cases.size(), &champion);
  for (std::size_t c = 0; c < kernels.size(); ++c) {
    if (kernel_name_for_case(problem, exported, c) != "champion")
      kernels[c] = &*extras.case_champions[c];
  }
  return kernels;
}

std::string cmake_lists(const Problem& problem, const SourceFlags& sources) {
  std::vector<std::string> names;
  std::vector<std::string> properties;
  for (const auto& [name, flags] : sources) {
    names.push_back(name);
    properties.push_back(fmt::format("set_property(SOURCE {} PROPERTY COMPILE_OPTIONS\n  {})", name,
                                     fmt::join(flags, " ")));
  }
  Files values = interface_values(problem);
  values["sources"] = fmt::format("{}", fmt::join(names, " "));
  values["source_flags"] = fmt::format("{}", fmt::join(properties, "\n"));
  return fill_export_template("CMakeLists.in", values);
}

Json identity(const Kernel& kernel) {
  return {{"kernel", kernel.id},
          {"knobs", kernel.candidate.knobs},
          {"origin", kernel.origin},
          {"model", kernel.model}};
}

Json provenance(const Champion& champion) {
  Json json = identity(champion.kernel);
  json["ideas"] = Json::array();
  for (const Idea& idea : champion.ideas) {
    json["ideas"].push_back({{"id", idea.id}, {"text", idea.text}, {"origin", idea.origin}});
  }
  json["error_over_allowed"] = champion.confirmation.judgement.errors;
  json["checks"] = champion.confirmation.checks;
  return json;
}

Json cases_of(const Problem& problem, const Champion& champion, const ExportExtras& extras) {
  const std::vector<const Champion*> kernels = kernel_for_each_case(problem, champion, extras);
  Json cases = Json::array();
  for (std::size_t c = 0; c < kernels.size(); ++c) {
    Json json =
        kernels[c] == &champion ? Json{{"kernel", champion.kernel.id}} : provenance(*kernels[c]);
    json.update(problem.cases[c]);
    if (const auto& figures = kernels[c]->confirmation.cases; c < figures.size()) {
      json.update({{"time_ms", figures[c].time_ms}, {"speedup", figures[c].speedup}});
    }
    cases.push_back(json);
  }
  return cases;
}

std::string notice(const Problem& problem, const Champion& champion, const ExportExtras& extras) {
  bool by_model = !champion.kernel.model.empty();
  for (const Champion* each : kernel_for_each_case(problem, champion, extras)) {
    by_model = by_model || !each->kernel.model.empty();
  }
  if (extras.fallback && !extras.fallback->model.empty()) by_model = true;
  return fmt::format(
      "{} is {}host code in your build: read it first. kevo has built and run it only in its "
      "sandbox.",
      problem.target == Target::cuda ? "The launcher, `plan` in the kernel's source,"
                                     : "The kernel",
      by_model ? "model-written " : "");
}

std::string truth_of(const Problem& problem) {
  if (problem.baseline_is_truth()) {
    return fmt::format(
        "Only the baseline, {}: the kernel agrees with it, and is no more right than it is.",
        problem.definition_file());
  }
  return fmt::format("{}, {}", problem.definition_file(),
                     problem.truth == TruthKind::fp64 ? "in fp64" : "at the declared types");
}

Json fallback_of(const Problem& problem, const ExportedKernels& exported,
                 const ExportExtras& extras) {
  if (!extras.fallback) return nullptr;
  Json json = identity(*extras.fallback);
  json["notice"] = falls_back_on_reference(problem, exported)
                       ? "The plain reference takes the calls whose architecture, dims, scalars or "
                         "alignment were never judged. It is slow, and was not judged there either."
                       : "This kernel takes the calls on other architectures. It was confirmed "
                         "only on the one named here.";
  return json;
}

std::string manifest(const Problem& problem, const Champion& champion, const ExportExtras& extras) {
  const Confirmation& confirmation = champion.confirmation;
  const Environment& environment = champion.environment;
  Json json = provenance(champion);
  json.update({{"problem", problem.name},
               {"problem_version", problem.version},
               {"precision", problem.precision},
               {"tolerance_factor", problem.tolerance_factor},
               {"truth", truth_of(problem)},
               {"notice", notice(problem, champion, extras)},
               {"device", environment.device},
               {"architecture", environment.architecture},
               {"driver", environment.driver},
               {"compiler", environment.compiler},
               {"time_ms", confirmation.time_ms},
               {"baseline", confirmation.baseline},
               {"baseline_ms", confirmation.baseline_ms},
               {"speedup", confirmation.speedup},
               {"slower_than_baseline", confirmation.speedup.value < 1},
               {"cases", cases_of(problem, champion, extras)},
               {"fallback", fallback_of(problem, kernels_of_export(champion, extras), extras)}});
  return to_text(json, 2) + "\n";
}

}  // namespace

Files export_files(const Problem& problem, const Champion& champion, const ExportExtras& extras) {
  const ExportedKernels exported = kernels_of_export(champion, extras);
  Files files = export_code(problem, exported);
  if (!extras.benchmark.empty()) {
    files.merge(solution_files(problem, exported, extras.benchmark));
  }
  if (extras.torch) {
    files.merge(torch_package_files(problem, exported));
    if (is_imported_module(problem))
      files.emplace("model_new.py", model_new_source(problem, files));
  }
  files["CMakeLists.txt"] = cmake_lists(problem, export_sources(problem, exported));
  files["manifest.json"] = manifest(problem, champion, extras);
  return files;
}

double expected_export_ms(const Problem& problem, const Champion& champion,
                          const ExportExtras& extras) {
  const std::vector<const Champion*> kernels = kernel_for_each_case(problem, champion, extras);
  const std::vector<CaseFigures>& own = champion.confirmation.cases;
  double saved = 0;
  double weights = 0;
  for (std::size_t c = 0; c < kernels.size(); ++c) {
    weights += problem.cases[c].weight;
    const std::vector<CaseFigures>& theirs = kernels[c]->confirmation.cases;
    if (c >= own.size() || c >= theirs.size()) continue;
    saved += problem.cases[c].weight * (own[c].time_ms.value - theirs[c].time_ms.value);
  }
  return champion.confirmation.time_ms.value - saved / weights;
}

std::string why_not_portable(const Champion& confirmed) {
  constexpr std::int64_t shared_bytes_everywhere = 99 << 10;  // from compute capability 8.0 on
  for (const auto* sign : {"immintrin",      "arm_neon",          "arm_sve",     "_mm_",
                           "_mm256_",        "_mm512_",           "wgmma.",      "tcgen05.",
                           "cp.async.bulk",  "tensor_map(",       "setmaxnreg",  "stmatrix",
                           "griddepcontrol", "mbarrier.try_wait", ".cluster",    "this_cluster",
                           ".dependent",     ".cooperative",      "kevo/sm90",   "kevo/wgmma",
                           "kevo/tma",       "kevo/barriers",     "kevo/cluster"}) {
    if (contains(confirmed.kernel.candidate.source, sign)) return fmt::format("it uses `{}`", sign);
  }
  const auto& measurement = confirmed.confirmation.judgement.measurement;
  if (confirmed.environment.target == Target::cuda && measurement &&
      measurement->resources.shared_bytes > shared_bytes_everywhere) {
    return "it needs more shared memory than the 99 KB that smaller GPUs give a block";
  }
  return {};
}

}  // namespace kevo
