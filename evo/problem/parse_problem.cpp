#include "evo/problem/parse_problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "evo/problem/data_files.hpp"
#include "evo/problem/declared_names.hpp"
#include "evo/problem/header_folders.hpp"
#include "evo/problem/parse_baselines.hpp"
#include "evo/problem/parse_signature.hpp"
#include "evo/problem/problem_files.hpp"
#include "evo/problem/problem_version.hpp"
#include "evo/problem/workloads.hpp"
#include "util/error.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

/// Files may come from any client, not only from read_problem_folder.
Files normalised(Files files, std::string_view folder) {
  FolderSize size;
  for (auto& [name, content] : files) {
    const fs::path path(name);
    if (!path.has_filename() || path.is_absolute() || path != path.lexically_normal() ||
        *path.begin() == "..") {
      throw Error(fmt::format("'{}' is not a plain path inside {}", name, folder));
    }
    size.add(name, is_data_file(name) ? content.size() / 4 * 3 : content.size(), folder);
    content = plain_text(content);
  }
  if (!files.contains(problem_file)) fail_without_problem_file(folder);
  return files;
}

Precision parse_precision(const Setting& precision) {
  using enum Precision;
  static const std::map<std::string, Precision> other_spellings{
      {"f64", fp64},     {"float64", fp64},  {"double", fp64}, {"f32", fp32},
      {"float32", fp32}, {"float", fp32},    {"f16", fp16},    {"float16", fp16},
      {"half", fp16},    {"bfloat16", bf16}, {"f8", fp8},      {"float8", fp8}};
  const auto found = other_spellings.find(folded_name(precision.text()));
  return found != other_spellings.end() ? found->second : precision.choice<Precision>();
}

void parse_heading(const Setting& file, Problem& problem) {
  problem.name = parse_problem_name(file.at("name"));
  if (const Setting* text = file.find("description")) problem.description = trim(text->text());
  if (const Setting* target = file.find("target")) problem.target = target->choice<Target>();
  if (const Setting* precision = file.find("precision")) {
    problem.precision = parse_precision(*precision);
  }
  if (const Setting* truth = file.find("truth")) problem.truth = truth->choice<TruthKind>();
  if (const Setting* factor = file.find("tolerance_factor")) {
    problem.tolerance_factor = factor->number(1e-6, 1e6);
  }
  if (const Setting* flops = file.find("flops")) problem.flops = parse_expression(*flops);
  if (const Setting* calls = file.find("calls")) problem.calls = calls->number(1e-6, 1e15);
}

Rules parse_rules(const Setting& table) {
  table.allow_keys({"deterministic", "forbid", "notes"});
  Rules rules;
  if (const Setting* same = table.find("deterministic")) rules.deterministic = same->boolean();
  if (const Setting* notes = table.find("notes")) {
    rules.notes = notes->is_text() ? std::vector{notes->text()} : notes->texts();
  }
  if (const Setting* forbid = table.find("forbid")) {
    rules.forbid = forbid->texts();
    for (const std::string& name : rules.forbid) {
      const auto fits = [](char c) { return is_identifier_character(c) || c == '.' || c == '*'; };
      if (std::ranges::all_of(replace_all(name, "::", ""), fits) &&
          std::ranges::any_of(name, is_identifier_character)) {
        continue;
      }
      forbid->fail(
          fmt::format("'{}' is not a name; forbid takes names such as \"atomicAdd\", and "
                      "sentences go in notes",
                      shortened(name, 60)));
    }
  }
  return rules;
}

}  // namespace

Problem parse_problem(Files files, std::string_view folder) {
  Problem problem{.files = normalised(std::move(files), folder)};
  const Setting file =
      Setting::parse(problem.files.at(problem_file), path_in(folder, problem_file));
  file.allow_keys({"name", "description", "target", "precision", "truth", "tolerance_factor",
                   "flops", "dims", "inputs", "outputs", "scalars", "cases", "headers", "baseline",
                   "baselines", "rules", "deterministic", "only_cases", "calls"});
  parse_heading(file, problem);
  parse_signature(file, problem);
  parse_cases(file, problem);
  check_sizes(file, problem);
  check_files(problem, folder);
  take_data_files(file, problem);

  if (const Setting* headers = file.find("headers")) {
    problem.header_folders = parse_header_folders(*headers, problem.files);
  }
  parse_baselines(file, problem);
  if (const Setting* rules = file.find("rules")) problem.rules = parse_rules(*rules);
  if (const Setting* same = file.find("deterministic"); same != nullptr && same->boolean()) {
    problem.rules.deterministic = true;
  }

  problem.version = problem_version(problem);
  digest_baselines(problem);
  return problem;
}

}  // namespace kevo
