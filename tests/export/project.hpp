// A project that knows nothing of kevo, and builds and calls exports.
#pragma once

#include <string>

#include "gpu/contract/export.hpp"
#include "tests/daemon/driver/process.hpp"

namespace kevo::test {

Champion champion_of(const std::string& source, const std::string& architecture);

/// Empty, with the test marked as skipped, if there is no GPU.
std::string gpu_architecture();

/// Returns what it printed. Fails the test unless it succeeds.
std::string output_of(const Words& command);

class Project {
 public:
  void add(const Problem& problem, const Files& exported);
  void add(const Problem& problem, const std::string& source, const std::string& architecture);

  /// Builds `tests/export/callers/MAIN.in` with the exports, and returns the program's path.
  std::string build(const std::string& languages, const std::string& main) const;

  std::string cmake_lines;  ///< Follow the making of the target `app`.

 private:
  ScratchFolder folder_;
};

}  // namespace kevo::test
