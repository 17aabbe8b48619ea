#include "gpu/contract/export/lineup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/text.hpp"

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
  Terms terms;
  for (const auto* feature :
       {"avx", "avx2", "fma", "avx512f", "avx512bw", "avx512_vnni", "avx512_bf16"}) {
    if (!mentions(environment.features, feature)) continue;
    terms.push_back(fmt::format("__builtin_cpu_supports(\"{}\")", replace_all(feature, "_", "")));
  }
  return conjunction(terms);
}

std::string judged_values(const Problem& problem) {
  Terms terms;
  for (const auto& [name, type, range] : problem.scalars) {
    terms.push_back(fmt::format("a.{0} >= {1}({2}) && a.{0} <= {1}({3})", name,
                                cpp_type(type, problem.target), range.low, range.high));
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    terms.push_back(fmt::format("a.{0} >= {1} && a.{0} <= {2} && a.{0} % {3} == 0", dim.name,
                                dim.min, dim.max, dim.multiple_of));
  }
  return conjunction(terms);
}

std::string positive_dims(const Problem& problem) {
  Terms terms;
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic()) terms.push_back(fmt::format("a.{} >= 1", dim.name));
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
  Terms terms;
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic())
      terms.push_back(fmt::format("a.{} == {}", dim.name, each.dims.at(dim.name)));
  }
  if (std::ranges::count(problem.cases, each.dims, &Case::dims) > 1) {
    for (const Scalar& scalar : problem.scalars) {
      terms.push_back(fmt::format("a.{} == {}({})", scalar.name,
                                  cpp_type(scalar.type, problem.target),
                                  each.scalars.at(scalar.name)));
    }
  }
  return fmt::format("{}", fmt::join(terms, " && "));
}

std::string case_choices(const Problem& problem, const Lineup& lineup) {
  std::string lines;
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    const std::string role = role_of_case(problem, lineup, c);
    if (role == "champion") continue;
    lines += fmt::format("  if ({}) return {};\n", case_condition(problem, problem.cases[c]), role);
  }
  return lines;
}

/// Empty where the champion serves.
Id leader_of(const Problem& problem, const Lineup& lineup, std::size_t index) {
  if (lineup.case_champions.empty() || !lineup.case_champions.at(index)) return {};
  return kernel_id(problem.name, *lineup.case_champions[index]);
}

/// The leader, if the dispatcher can tell this case from those that have another.
Id dispatched_leader(const Problem& problem, const Lineup& lineup, std::size_t index) {
  const Case& wanted = problem.cases[index];
  Id leader = leader_of(problem, lineup, index);
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    const bool alike =
        problem.cases[c].dims == wanted.dims && problem.cases[c].scalars == wanted.scalars;
    if (alike && leader_of(problem, lineup, c) != leader) return {};
  }
  return case_condition(problem, wanted).empty() ? Id() : leader;
}

}  // namespace

std::string role_of_case(const Problem& problem, const Lineup& lineup, std::size_t index) {
  const Id leader = dispatched_leader(problem, lineup, index);
  if (leader.empty()) return "champion";
  std::size_t first = 0;
  while (dispatched_leader(problem, lineup, first) != leader) ++first;
  return fmt::format("case{}", first + 1);
}

std::vector<Role> roles_of(const Problem& problem, const Lineup& lineup) {
  std::vector<Role> roles{{"champion", "the champion", lineup.champion}};
  for (std::size_t c = 0; c < problem.cases.size(); ++c) {
    const std::string name = role_of_case(problem, lineup, c);
    if (std::ranges::count(roles, name, &Role::name) != 0) continue;
    roles.push_back(
        {name, fmt::format("the champion of case {}", c + 1), *lineup.case_champions[c]});
  }
  if (lineup.fallback) roles.push_back({"fallback", "the fallback", *lineup.fallback});
  return roles;
}

bool falls_back_on_reference(const Problem& problem, const Lineup& lineup) {
  return lineup.fallback && flavour_of(problem, *lineup.fallback) == Flavour::reference;
}

int fallback_capability(const Problem& problem, const Lineup& lineup) {
  // CUDA 13 builds for nothing older than 7.5, and tuned kernels expect what 8.0 brought.
  return std::min(falls_back_on_reference(problem, lineup) ? 75 : 80,
                  capability_of(lineup.environment));
}

Files dispatch_values(const Problem& problem, const Lineup& lineup) {
  const auto promised = [&](const Tensor& each) { return tensor_alignment(each, problem.target); };
  const auto natural = [](const Tensor& each) { return size_of(each.type); };
  const std::vector<Tensor> tensors = exported_tensors(problem);
  std::vector<Tensor> constants = tensors;
  std::erase_if(constants, [](const Tensor& tensor) { return !tensor.constant; });
  Terms roles;
  for (const Role& role : roles_of(problem, lineup)) roles.push_back(role.name);
  const bool on_reference = falls_back_on_reference(problem, lineup);

  return {
      {"architecture", lineup.environment.architecture},
      {"roles", fmt::format("{}", fmt::join(roles, ", "))},
      {"role_addresses", fmt::format("&{}", fmt::join(roles, ", &"))},
      {"judged_architecture", judged_architecture(problem, lineup.environment)},
      {"judged_values", judged_values(problem)},
      {"judged_alignment", aligned(tensors, promised)},
      {"constants_alignment", aligned(constants, promised)},
      {"case_choices", case_choices(problem, lineup)},
      {"fallback", template_flag(lineup.fallback.has_value())},
      {"reference_fallback", template_flag(on_reference)},
      {"kernel_fallback", template_flag(lineup.fallback && !on_reference)},
      {"fallback_id", lineup.fallback ? kernel_id(problem.name, *lineup.fallback) : ""},
      {"fallback_architecture",
       problem.target == Target::cuda
           ? fmt::format("capability() >= {}", fallback_capability(problem, lineup))
           : "true"},
      {"fallback_values", on_reference ? positive_dims(problem) : "has_judged_values(a)"},
      {"fallback_alignment", on_reference ? aligned(tensors, natural) : "has_judged_alignment(a)"}};
}

}  // namespace kevo
