#include "evo/problem/parse_baselines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "evo/problem/problem_files.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

std::string parse_source(const Setting& source, const Files& files) {
  std::string name = fs::path(source.text()).lexically_normal();
  if (!files.contains(name)) {
    source.fail(fmt::format("'{}' is not a file in the problem's folder; copy it there", name));
  }
  return name;
}

std::string parse_include_folder(const Setting& include, const Files& files) {
  const fs::path path = (fs::path(include.text()) / "").lexically_normal();
  const auto lies_inside = [&](const auto& file) { return file.first.starts_with(path.string()); };
  if (!path.is_absolute() && path != "." && std::ranges::none_of(files, lies_inside)) {
    include.fail(fmt::format("'{}' is not a folder in the problem's; give its absolute path",
                             include.text()));
  }
  return include.text();
}

/// What both kinds of table have.
void parse_name_and_build(const Setting& table, const Files& files, BaselineSettings& baseline) {
  if (const Setting* name = table.find("name")) {
    baseline.name = trim(name->text());
    if (contains(baseline.name, "\n")) name->fail("the baseline's name must be one line");
  }
  if (const Setting* sources = table.find("sources")) {
    for (const Setting& source : sources->items()) {
      baseline.sources.push_back(parse_source(source, files));
    }
  }
  if (const Setting* includes = table.find("includes")) {
    for (const Setting& include : includes->items()) {
      baseline.includes.push_back(parse_include_folder(include, files));
    }
  }
  if (const Setting* flags = table.find("flags")) baseline.flags = flags->texts();
  if (const Setting* libraries = table.find("libraries")) baseline.libraries = libraries->texts();
}

void parse_main_baseline(const Setting& table, Problem& problem) {
  table.allow_keys(
      {"name", "sources", "includes", "flags", "libraries", "optional", "compile", "max_autotune"});
  BaselineSettings& baseline = problem.baseline;
  std::size_t python_keys = 0;
  const auto python_flag = [&](const char* key) -> std::optional<bool> {
    const Setting* flag = table.find(key);
    if (flag == nullptr) return std::nullopt;
    if (!problem.files.contains(python_baseline_file)) {
      flag->fail(
          fmt::format("{} is for baseline.py, which is missing; add it or remove this", key));
    }
    ++python_keys;
    return flag->boolean();
  };
  const std::optional<bool> compile = python_flag("compile");
  baseline.compile = compile.value_or(false);
  baseline.max_autotune = python_flag("max_autotune");
  if (!compile.value_or(true) && !baseline.max_autotune) baseline.max_autotune = false;
  if (python_keys > 0 && python_keys == table.members().size()) return;

  const std::string entry = "baseline" + problem.source_extension();
  if (!problem.files.contains(entry)) {
    table.fail(fmt::format("[baseline] is for {}, which is missing; add it or remove this", entry));
  }
  parse_name_and_build(table, problem.files, baseline);
  if (const Setting* optional = table.find("optional")) baseline.optional = optional->boolean();
}

std::string parse_baseline_file(const Setting& file, const Problem& problem) {
  std::string name = parse_source(file, problem.files);
  if (!name.ends_with(".py") && !name.ends_with(problem.source_extension())) {
    file.fail(fmt::format("'{}' must end in .py or {}", name, problem.source_extension()));
  }
  const auto fits = [](char c) { return is_identifier_character(c) || c == '/' || c == '-'; };
  if (!std::ranges::all_of(name.substr(0, name.rfind('.')), fits)) {
    file.fail(fmt::format("rename '{}' with only letters, digits, _ and -", name));
  }
  return name;
}

std::vector<int> parse_case_numbers(const Setting& numbers, const Problem& problem) {
  std::set<int> indices;
  for (const Setting& number : numbers.items()) {
    indices.insert(static_cast<int>(number.integer(1, std::ssize(problem.cases))) - 1);
  }
  if (indices.empty()) numbers.fail("cases is empty; list their numbers from 1, or remove it");
  if (indices.size() == problem.cases.size()) indices.clear();
  return std::vector<int>(indices.begin(), indices.end());
}

std::vector<std::string> parse_architectures(const Setting& list, const Problem& problem) {
  if (problem.target != Target::cuda) list.fail("architectures is for the cuda target; remove it");
  for (const Setting& item : list.items()) {
    if (!item.text().starts_with("sm_")) {
      item.fail(fmt::format("'{}' is not an architecture such as \"sm_90\"", item.text()));
    }
  }
  return list.texts();
}

BaselineSettings parse_listed_baseline(const Setting& table, const Problem& problem) {
  table.allow_keys({"name", "file", "cases", "architectures", "function", "mode", "sources",
                    "includes", "flags", "libraries"});
  BaselineSettings baseline{.file = parse_baseline_file(table.at("file"), problem)};
  const auto foreign_keys = baseline.is_python()
                                ? std::vector{"sources", "includes", "flags", "libraries"}
                                : std::vector{"function", "mode"};
  for (const char* key : foreign_keys) {
    if (const Setting* foreign = table.find(key)) {
      foreign->fail(fmt::format("{} is for a baseline in {}; remove it", key,
                                baseline.is_python() ? "C++" : "Python"));
    }
  }
  const Setting& name = table.at("name");
  parse_name_and_build(table, problem.files, baseline);
  if (baseline.name.empty()) name.fail("the baseline's name is empty");
  if (std::ranges::count(problem.baselines, baseline.name, &BaselineSettings::name) != 0 ||
      baseline.name == problem.baseline.name) {
    name.fail(fmt::format("two baselines are called '{}'; rename one", baseline.name));
  }
  if (const Setting* function = table.find("function")) baseline.function = function->text();
  if (const Setting* mode = table.find("mode")) baseline.mode = mode->choice<BaselineMode>();
  if (const Setting* cases = table.find("cases"))
    baseline.cases = parse_case_numbers(*cases, problem);
  if (const Setting* architectures = table.find("architectures")) {
    baseline.architectures = parse_architectures(*architectures, problem);
  }
  return baseline;
}

}  // namespace

void parse_baselines(const Setting& file, Problem& problem) {
  if (const Setting* table = file.find("baseline")) {
    if (table->is_array()) table->fail("write [baseline] for the main one, or [[baselines]]");
    parse_main_baseline(*table, problem);
  }
  const std::string entry = "baseline" + problem.source_extension();
  if (problem.baseline.name.empty() && problem.files.contains(entry)) problem.baseline.name = entry;

  const Setting* listed = file.find("baselines");
  if (listed == nullptr) return;
  if (listed->is_table()) listed->fail("write [[baselines]], with two brackets, above each one");
  for (const Setting& table : listed->items()) {
    problem.baselines.push_back(parse_listed_baseline(table, problem));
  }
}

}  // namespace kevo
