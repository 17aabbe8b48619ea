#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/importer/importer.hpp"
#include "util/error.hpp"

namespace kevo::bench {

/// The benchmarks' definitions and tasks among the paths and in their folders, sorted.
inline std::vector<std::string> benchmark_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (!std::filesystem::is_directory(path)) {
      if (!cli::benchmark_file(path).empty()) files.push_back(path);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      const std::filesystem::path& file = entry.path();
      const bool among_definitions =
          std::find(file.begin(), file.end(), "definitions") != file.end();
      if (file.filename() == "definition.json" || file.filename() == "task.yml" ||
          (among_definitions && file.extension() == ".json")) {
        files.push_back(file);
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

/// The PyTorch files among the paths and in their folders, sorted.
inline std::vector<std::string> module_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (cli::is_module_file(path)) {
      files.push_back(path);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (cli::is_module_file(entry.path())) files.push_back(entry.path());
    }
  }
  if (files.empty()) throw Error("name a folder with .py files, such as KernelBench/level1");
  std::ranges::sort(files);
  return files;
}

}  // namespace kevo::bench
