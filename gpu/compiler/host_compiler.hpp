#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kevo::gpu {

/// The g++ that builds CPU kernels, and that nvcc uses for host code.
struct HostCompiler {
  std::string search_path;                     ///< A PATH on which it comes first.
  std::vector<std::filesystem::path> folders;  ///< What it reads, besides the system's folders.
};

/// The system's if that knows C++20, or else the one on PATH. Throws Error if neither does.
const HostCompiler& host_compiler();

}  // namespace kevo::gpu
