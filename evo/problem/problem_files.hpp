// Which files a problem folder must, may and may not hold. `folder` is only for messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo {

inline constexpr const char* problem_file = "problem.toml";
inline constexpr const char* python_baseline_file = "baseline.py";

/// Among a folder's files, such a one is held as evo/types/given_data.hpp says.
inline bool is_data_file(std::string_view name) {
  return name.ends_with(".npy") || name.ends_with(".safetensors");
}

/// Adds up a folder's files, and throws Error as soon as they pass a limit.
class FolderSize {
 public:
  static constexpr std::uintmax_t max_file_bytes = 1U << 20U;
  static constexpr std::uintmax_t max_bytes = 4U << 20U;
  static constexpr int max_files = 256;
  static constexpr std::uintmax_t max_data_bytes = 32U << 20U;  ///< Of those that are carried.

  void add(std::string_view name, std::uintmax_t bytes, std::string_view folder);

 private:
  std::uintmax_t bytes_ = 0;
  std::uintmax_t data_bytes_ = 0;
  int files_ = 0;
};

/// Without a byte-order mark, and with every line ending as "\n".
std::string plain_text(std::string_view text);

std::string path_in(std::string_view folder, std::string_view name);

[[noreturn]] void fail_without_problem_file(std::string_view folder);

/// Throws Error if nothing defines the operation, or a file that has a meaning would go unused.
void check_files(const Problem& problem, std::string_view folder);

}  // namespace kevo
