// Which files a problem folder must, may and may not hold. `folder` is only for messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "evo/vocabulary/problem.hpp"

namespace kevo {

inline constexpr const char* problem_file = "problem.toml";
inline constexpr const char* python_baseline_file = "baseline.py";

/// Adds up a folder's files, and throws Error as soon as they pass a limit.
class FolderSize {
 public:
  static constexpr std::uintmax_t max_file_bytes = 1U << 20U;
  static constexpr std::uintmax_t max_bytes = 4U << 20U;
  static constexpr int max_files = 256;

  void add(std::string_view name, std::uintmax_t bytes, std::string_view folder);

 private:
  std::uintmax_t bytes_ = 0;
  int files_ = 0;
};

/// Without a byte-order mark, and with every line ending as "\n".
std::string plain_text(std::string_view text);

std::string path_in(std::string_view folder, std::string_view name);

[[noreturn]] void fail_without_problem_file(std::string_view folder);

/// Throws Error if the reference is missing, or a file that has a meaning would go unused.
void check_files(const Problem& problem, std::string_view folder);

}  // namespace kevo
