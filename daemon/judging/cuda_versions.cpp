#include "daemon/judging/cuda_versions.hpp"

#include <fmt/format.h>

#include <charconv>

#include "util/error.hpp"

namespace kevo {
namespace {

using CudaVersion = std::pair<int, int>;

/// The "13.0" that follows `label`, or 0.0.
CudaVersion version_after(std::string_view label, std::string_view text) {
  CudaVersion version;
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return version;
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data() + at + label.size(), end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

CudaVersion first_toolkit_for(int capability) {
  if (capability < 100) return {12, 4};
  if (capability == 103 || capability == 121) return {12, 9};
  return capability == 110 ? CudaVersion(13, 0) : CudaVersion(12, 8);
}

}  // namespace

void require_matching_cuda(const Environment& where) {
  const CudaVersion compiler = version_after("NVRTC ", where.compiler);
  const CudaVersion driver = version_after("CUDA ", where.driver);
  if (compiler.first == 0) return;
  if (const CudaVersion needed = first_toolkit_for(where.compute_capability()); compiler < needed) {
    throw Error(fmt::format(
        "the {} ({}) needs CUDA Toolkit {}.{} or later, and kevo found {}.{}; set CUDA_HOME to a "
        "newer one",
        where.device, where.architecture, needed.first, needed.second, compiler.first,
        compiler.second));
  }
  if (driver.first != 0 && driver.first < compiler.first) {
    throw Error(
        fmt::format("the driver supports CUDA {0}.{1}, and cannot run what CUDA Toolkit {2}.{3} "
                    "compiles; update "
                    "the driver, or set CUDA_HOME to a CUDA {0} toolkit",
                    driver.first, driver.second, compiler.first, compiler.second));
  }
}

}  // namespace kevo
