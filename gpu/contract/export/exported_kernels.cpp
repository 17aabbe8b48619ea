#include "gpu/contract/export/exported_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/regions.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/source_parts.hpp"

namespace kevo {
namespace {

using Terms = std::vector<std::string>;

std::string conjunction(const Terms& terms) {
  return terms.empty() ? "true" : fmt::format("{}", fmt::join(terms, " &&\n         "));
}

/// 90 for "sm_90a".
int capability_of(const Environment& environment) {
  return std::stoi(environment.architecture.substr(3));
}

std::string judged_architecture(const Problem& problem, const Environment& environment) {
  if (problem.target == Target::cuda) {
    return fmt::format("capability() == {}", capability_of(environment));
  }
  return "champion.has_instructions()";
}

/// That a call has the case's dims, and perhaps its scalars. Empty if the problem has neither.
std::string has_values_of(const Problem& problem, const Case& each, bool with_scalars) {
  Terms terms;
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic())
      terms.push_back(fmt::format("a.{} == {}", dim.name, each.dims.at(dim.name)));
  }
  for (const Scalar& scalar : problem.scalars) {
    if (!with_scalars) break;
    terms.push_back(fmt::format("a.{} == {}({})", scalar.name,
                                cpp_type(scalar.type, problem.target),
                                each.scalars.at(scalar.name)));
  }
  return fmt::format("{}", fmt::join(terms, " && "));
}

std::string is_a_case(const Problem& problem) {
  Terms terms;
  for (const Case& each : problem.all_cases()) {
    const std::string condition = has_values_of(problem, each, true);
    if (condition.empty()) return "true";
    terms.push_back(fmt::format("({})", condition));
  }
  return fmt::format("{}", fmt::join(terms, " ||\n         "));
}

std::string judged_values(const Problem& problem) {
  if (problem.only_cases) return is_a_case(problem);
  Terms terms;
  for (const auto& [name, type, range] : problem.scalars) {
    terms.push_back(fmt::format("a.{0} >= {1}({2}) && a.{0} <= {1}({3})", name,
                                cpp_type(type, problem.target), range.low, range.high));
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    terms.push_back(fmt::format("a.{0} >= {1} && a.{0} <= {2} && a.{0} % {3} == 0", dim.name,
                                dim.min, dim.max, dim.multiple_of));
    for (const auto& [relation, bound] : {std::pair(">=", dim.at_least), {"<=", dim.at_most}}) {
      if (bound.empty()) continue;
      terms.push_back(
          fmt::format("a.{} {} {}", dim.name, relation, expression_code(problem, bound)));
    }
  }
  return conjunction(terms);
}

std::string possible_dims(const Problem& problem) {
  Terms terms;
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic())
      terms.push_back(fmt::format("a.{} >= {}", dim.name, dim.min == 0 ? 0 : 1));
  }
  return conjunction(terms);
}

template <class Bytes>
std::string aligned(const std::vector<Tensor>& tensors, Bytes bytes_of) {
  Terms terms;
  for (const Tensor& tensor : tensors) {
    terms.push_back(fmt::format("is_aligned(a.{}, {})", tensor.name, bytes_of(tensor)));
  }
  return conjunction(terms);
}

/// Its exact dims, and its scalars too if another case has those dims.
std::string case_condition(const Problem& problem, const Case& each) {
  return has_values_of(problem, each,
                       std::ranges::count(problem.cases, each.dims, &Case::dims) > 1);
}

std::string case_choices(const Problem& problem, const ExportedKernels& exported) {
  std::string lines;
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    const std::string name = kernel_name_for_case(problem, exported, c);
    if (name == "champion") continue;
    lines += fmt::format("  if ({}) return {};\n", case_condition(problem, problem.cases[c]), name);
  }
  return lines;
}

/// Empty where the champion serves.
Id case_champion_id(const Problem& problem, const ExportedKernels& exported, std::size_t index) {
  if (exported.case_champions.empty() || !exported.case_champions.at(index)) return {};
  return kernel_id(problem.name, *exported.case_champions[index]);
}

/// Its own champion, if the dispatcher can tell this case from those that have another.
Id dispatched_case_champion(const Problem& problem, const ExportedKernels& exported,
                            std::size_t index) {
  const Case& wanted = problem.cases[index];
  Id own = case_champion_id(problem, exported, index);
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    const bool alike =
        problem.cases[c].dims == wanted.dims && problem.cases[c].scalars == wanted.scalars;
    if (alike && case_champion_id(problem, exported, c) != own) return {};
  }
  return case_condition(problem, wanted).empty() ? Id() : own;
}

}  // namespace

std::string kernel_name_for_case(const Problem& problem, const ExportedKernels& exported,
                                 std::size_t index) {
  const Id own = dispatched_case_champion(problem, exported, index);
  if (own.empty()) return "champion";
  std::size_t first = 0;
  while (dispatched_case_champion(problem, exported, first) != own) ++first;
  return fmt::format("case{}", first + 1);
}

std::vector<ExportedKernel> list_kernels(const Problem& problem, const ExportedKernels& exported) {
  std::vector<ExportedKernel> kernels{{"champion", "the champion", exported.champion}};
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    const std::string name = kernel_name_for_case(problem, exported, c);
    if (std::ranges::count(kernels, name, &ExportedKernel::name) != 0) continue;
    kernels.push_back(
        {name, fmt::format("the champion of case {}", c + 1), *exported.case_champions[c]});
  }
  if (exported.fallback) kernels.push_back({"fallback", "the fallback", *exported.fallback});
  return kernels;
}

bool needs_lock(const Problem& problem, const ExportedKernels& exported,
                const Candidate& candidate) {
  return problem.target == Target::cpu &&
         std::ranges::none_of(exported.reentrant, [&](const Candidate& each) {
           return each.source == candidate.source && each.knobs == candidate.knobs;
         });
}

bool falls_back_on_reference(const Problem& problem, const ExportedKernels& exported) {
  return exported.fallback && flavour_of(problem, *exported.fallback) == Flavour::reference;
}

int fallback_capability(const Problem& problem, const ExportedKernels& exported) {
  // CUDA 13 builds for nothing older than 7.5, and tuned kernels expect what 8.0 brought.
  return std::min(falls_back_on_reference(problem, exported) ? 75 : 80,
                  capability_of(exported.environment));
}

Files dispatch_values(const Problem& problem, const ExportedKernels& exported) {
  const auto promised = [&](const Tensor& each) { return tensor_alignment(each, problem.target); };
  const auto natural = [](const Tensor& each) { return size_of(each.type); };
  const std::vector<Tensor> tensors = exported_tensors(problem);
  std::vector<Tensor> constants = tensors;
  std::erase_if(constants, [](const Tensor& tensor) { return !tensor.constant; });
  Terms names;
  bool locks = false;
  for (const ExportedKernel& kernel : list_kernels(problem, exported)) {
    names.push_back(kernel.name);
    locks = locks || needs_lock(problem, exported, kernel.candidate);
  }
  const bool on_reference = falls_back_on_reference(problem, exported);

  return {
      {"architecture", exported.environment.architecture},
      {"kernel_names", fmt::format("{}", fmt::join(names, ", "))},
      {"kernel_addresses", fmt::format("&{}", fmt::join(names, ", &"))},
      {"locks", template_flag(locks)},
      {"judged_architecture", judged_architecture(problem, exported.environment)},
      {"judged_values", judged_values(problem)},
      {"judged_alignment", aligned(tensors, promised)},
      {"constants_alignment", aligned(constants, promised)},
      {"case_choices", case_choices(problem, exported)},
      {"fallback", template_flag(exported.fallback.has_value())},
      {"reference_fallback", template_flag(on_reference)},
      {"kernel_fallback", template_flag(exported.fallback && !on_reference)},
      {"fallback_id", exported.fallback ? kernel_id(problem.name, *exported.fallback) : ""},
      {"fallback_architecture",
       problem.target == Target::cuda
           ? fmt::format("capability() >= {}", fallback_capability(problem, exported))
           : "true"},
      {"fallback_values", on_reference ? possible_dims(problem) : "has_judged_values(a)"},
      {"fallback_alignment", on_reference ? aligned(tensors, natural) : "has_judged_alignment(a)"}};
}

}  // namespace kevo
