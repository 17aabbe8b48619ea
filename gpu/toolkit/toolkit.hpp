// Finds the CUDA Toolkit at run time: the machine's own, or the one in NVIDIA's wheels.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kevo::gpu {

struct Toolkit {
  std::filesystem::path root;  ///< Holds bin/nvcc.
  int major = 0;
  int minor = 0;

  /// include/, or the folder under targets/ as in conda.
  std::filesystem::path headers() const;
  /// lib64/, or lib/ as in the wheels.
  std::filesystem::path libraries() const;
};

/// The folder in which pip puts NVIDIA's packages, if pip installed this program.
std::filesystem::path nvidia_wheels();

/// Where to look, best first.
std::vector<std::filesystem::path> toolkit_places();

/// The first that is whole and recent enough. Throws Error, with the fix, if none is.
Toolkit find_toolkit(const std::vector<std::filesystem::path>& places = toolkit_places());

/// A program such as compute-sanitizer, from PATH or from any of the places.
std::optional<std::filesystem::path> find_cuda_tool(const std::string& name);

/// nvcc's arguments for a library such as cudnn. One that the toolkit lacks may be in a wheel.
std::vector<std::string> link_arguments(const std::string& library, const Toolkit& toolkit,
                                        const std::filesystem::path& wheels = nvidia_wheels());

}  // namespace kevo::gpu
