#include "evo/problem/used_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "evo/problem/compiler_inputs.hpp"
#include "evo/problem/included_files.hpp"
#include "evo/problem/problem_files.hpp"
#include "evo/replies/answer.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

bool is_seed(const Problem& problem, const std::string& name) {
  return name.starts_with("seeds/") && name.ends_with(problem.source_extension());
}

std::vector<std::string> entry_files(const Problem& problem) {
  std::vector<std::string> names{problem_file, "module.json", "trace.txt", "inputs.cpp",
                                 "inputs.py"};
  for (const std::string stem : {"reference", "baseline"}) {
    names.insert(names.end(), {stem + ".py", stem + problem.source_extension()});
  }
  std::ranges::copy(inside_inputs(problem, problem.baseline), std::back_inserter(names));
  for (const BaselineSettings& listed : problem.baselines) {
    std::ranges::copy(inside_inputs(problem, listed), std::back_inserter(names));
  }
  for (const auto& [name, content] : problem.files) {
    if (is_seed(problem, name)) names.push_back(name);
  }
  for (const HeaderFolder& folder : problem.header_folders) {
    for (const auto& [name, hash] : folder.hashes) names.push_back(folder.path_of(name));
  }
  return names;
}

/// Whether `text`, a TOML or Python file, names the file outside a comment line, or imports it.
bool refers_to(std::string_view text, const fs::path& file) {
  const fs::path module = file.stem() == "__init__" ? file.parent_path().filename() : file.stem();
  const bool importable = file.extension() == ".py" && !module.empty();
  bool in_import_list = false;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).starts_with('#')) continue;
    const bool imports = in_import_list || contains(line, "import");
    in_import_list = imports && !contains(line, ")") && (in_import_list || contains(line, "("));
    if (mentions(line, file.filename().string()) ||
        (importable && imports && mentions(line, module.string()))) {
      return true;
    }
  }
  return false;
}

/// The name that kevo would use the file under, or empty if it looks like no part of a problem.
std::string intended_name(const Problem& problem, const fs::path& file) {
  const fs::path lower = replies::lowercase(file.string());
  const std::string extension = lower.extension();
  constexpr std::array sources{".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".py", ".txt"};
  if (std::ranges::count(sources, extension) == 0) return "";
  const std::string path = lower.string();
  const std::string stem = path.substr(0, path.find('.'));
  const std::string wanted = contains(path, ".py") ? ".py" : problem.source_extension();
  if (stem == "reference" || stem == "baseline") return stem + wanted;
  if (stem == "input" || stem == "inputs") return wanted == ".py" ? "inputs.py" : "inputs.cpp";
  const bool seed = stem == "seed" || stem.starts_with("seed/") || stem.starts_with("seeds/");
  return seed && wanted != ".py" && extension != ".txt" ? "seeds/" + file.stem().string() + wanted
                                                        : "";
}

}  // namespace

Files used_files(const Problem& problem) {
  std::vector<std::string> names = with_included_files(entry_files(problem), problem.files);
  for (std::size_t read = 0; read < names.size(); ++read) {
    if (!names[read].ends_with(".py") && names[read] != problem_file) continue;
    const std::string& text = problem.files.at(names[read]);
    for (const auto& [name, content] : problem.files) {
      if (std::ranges::count(names, name) == 0 && refers_to(text, name)) names.push_back(name);
    }
  }
  Files used;
  for (const std::string& name : with_included_files(names, problem.files)) {
    used[name] = problem.files.at(name);
  }
  return used;
}

std::set<std::string> only_raced_files(const Problem& problem) {
  std::set<std::string> names;
  for (const BaselineSettings& listed : problem.baselines) {
    if (listed.is_python()) names.insert(listed.file);
  }
  for (const char* own : {python_baseline_file, "reference.py", "inputs.py"}) names.erase(own);
  const auto is_needed = [&](const std::string& name) {
    return std::ranges::any_of(problem.files, [&](const auto& file) {
      return file.first.ends_with(".py") && !names.contains(file.first) &&
             refers_to(file.second, name);
    });
  };
  for (auto needed = names.begin();
       (needed = std::ranges::find_if(names, is_needed)) != names.end();) {
    names.erase(needed);
  }
  return names;
}

std::vector<std::string> misnamed_files(const Problem& problem) {
  const Files used = used_files(problem);
  std::vector<std::string> warnings;
  for (const auto& [name, content] : problem.files) {
    const std::string intended = used.contains(name) ? "" : intended_name(problem, name);
    if (intended.empty() || used.contains(intended)) continue;
    warnings.push_back(fmt::format("{} is ignored; to use it, rename it {}", name, intended));
  }
  return warnings;
}

}  // namespace kevo
