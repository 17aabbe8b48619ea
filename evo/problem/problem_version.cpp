#include "evo/problem/problem_version.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <set>

#include "evo/problem/compiler_inputs.hpp"
#include "evo/problem/included_files.hpp"
#include "evo/problem/problem_files.hpp"
#include "evo/problem/used_files.hpp"
#include "evo/types/headers.hpp"

namespace kevo {
namespace {

std::string without_blanks(std::string expression) {
  std::erase_if(expression, [](char c) { return c == ' ' || c == '\t'; });
  return expression;
}

/// A version must not depend on the build, and fmt's own hexadecimal for 0 differs by release.
std::string exact(double value) {
  std::array<char, 32> text{};
  const int length = std::snprintf(text.data(), text.size(), "%a", value);
  return {text.data(), static_cast<std::size_t>(length)};
}

/// Of a Dim or a Tensor.
template <class Bounded>
std::string bounds_of(const Bounded& bounded) {
  if (bounded.at_least.empty() && bounded.at_most.empty()) return "";
  return " within " + without_blanks(bounded.at_least + "," + bounded.at_most);
}

std::string meaning_of(const Tensor& tensor) {
  std::string text = fmt::format("{} {} [{}]", tensor.name, name_of(tensor.type),
                                 without_blanks(fmt::format("{}", fmt::join(tensor.shape, ","))));
  if (tensor.range) text += " range " + exact(tensor.range->low) + ' ' + exact(tensor.range->high);
  text += bounds_of(tensor) + (tensor.finite ? " finite" : "");
  for (const double value : tensor.sentinels) text += " sentinel " + exact(value);
  for (const std::string& stride : tensor.strides) text += " stride " + without_blanks(stride);
  if (tensor.align != 0) text += fmt::format(" align {}", tensor.align);
  if (tensor.constant) text += " constant";
  return tensor.inout ? text + " inout" : text;
}

std::string meaning_of(const Case& workload) {
  std::string text = fmt::format("{} {}", exact(workload.weight), name_of(workload.cache));
  for (const auto& [name, size] : workload.dims) text += fmt::format(" {}={}", name, size);
  for (const auto& [name, value] : workload.scalars) text += ' ' + name + '=' + exact(value);
  return text;
}

std::string meaning_of(const BaselineSettings& baseline) {
  std::string text = baseline.optional ? "optional" : "required";
  if (baseline.compile) text += " compiled";
  for (const auto& list :
       {baseline.sources, baseline.includes, baseline.flags, baseline.libraries}) {
    text += ';';
    for (const std::string& item : list) text += fmt::format(" {}:{}", item.size(), item);
  }
  return text;
}

std::string meaning_of(const Problem& problem) {
  std::string text = fmt::format("{} {} {} {} {} {}\n", problem.name, name_of(problem.target),
                                 name_of(problem.precision), name_of(problem.truth),
                                 exact(problem.tolerance_factor), without_blanks(problem.flops));
  for (const Dim& dim : problem.dims) {
    text += fmt::format("dim {} {} {} {}{}\n", dim.name, dim.min, dim.max, dim.multiple_of,
                        bounds_of(dim));
  }
  for (const Tensor& input : problem.inputs) text += "input " + meaning_of(input) + '\n';
  for (const Tensor& output : problem.outputs) text += "output " + meaning_of(output) + '\n';
  for (const Scalar& scalar : problem.scalars) {
    text += fmt::format("scalar {} {} {} {}\n", scalar.name, name_of(scalar.type),
                        exact(scalar.range.low), exact(scalar.range.high));
  }
  for (const Case& workload : problem.cases) text += "case " + meaning_of(workload) + '\n';
  for (const Case& workload : problem.untimed_cases)
    text += "untimed " + meaning_of(workload) + '\n';
  if (problem.only_cases) text += "only cases\n";
  if (problem.rules.deterministic) text += "deterministic\n";
  for (const std::string& name : problem.rules.forbid) text += "forbid " + name + '\n';
  return text + "baseline " + meaning_of(problem.baseline);
}

std::set<std::string> files_that_matter(const Problem& problem) {
  std::vector<std::string> roots = problem.baseline.sources;
  roots.push_back("reference" + problem.source_extension());
  roots.push_back("baseline" + problem.source_extension());
  roots.emplace_back("inputs.cpp");
  const std::vector<std::string> sources = with_included_files(roots, problem.files);
  std::set<std::string> used(sources.begin(), sources.end());
  if (problem.files.contains(python_baseline_file) || problem.files.contains("reference.py") ||
      problem.files.contains("inputs.py")) {
    const std::set<std::string> only_raced = only_raced_files(problem);
    for (const auto& [name, content] : problem.files) {
      if (name.ends_with(".py") && !only_raced.contains(name)) used.insert(name);
    }
  }
  return used;
}

}  // namespace

bool reads_outside_files(const Problem& problem) {
  std::set<std::string> inside;
  for (const auto& [name, content] : problem.files) inside.insert(name);
  return !hash_further_inputs(problem, problem.baseline, inside).empty();
}

Id problem_version(const Problem& problem) {
  const std::set<std::string> counted = files_that_matter(problem);
  std::string sources = hash_further_inputs(problem, problem.baseline, counted);
  for (const std::string& name : counted) sources += id_of({name, problem.files.at(name)});
  for (const HeaderFolder& folder : problem.header_folders) {
    for (const auto& [name, hash] : folder.hashes) sources += id_of({name, hash});
  }
  if (problem.has_reference()) sources += library_version_for(problem.reference());
  sources += problem.data_digest;
  return id_of({meaning_of(problem), sources});
}

void digest_baselines(Problem& problem) {
  std::string python;
  for (const auto& [name, content] : problem.files) {
    if (name.ends_with(".py")) python += id_of({name, content});
  }
  for (BaselineSettings& listed : problem.baselines) {
    listed.digest =
        id_of({fmt::format("{} {} {} {} {}", listed.name, listed.file, listed.function,
                           name_of(listed.mode), fmt::join(listed.cases, ",")),
               meaning_of(listed),
               listed.is_python() ? python
                                  : hash_further_inputs(problem, listed, std::set<std::string>())});
  }
}

}  // namespace kevo
