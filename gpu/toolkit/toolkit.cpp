#include "gpu/toolkit/toolkit.hpp"

#include <fmt/format.h>

#include <fstream>

#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_version = 12040;
constexpr int major_of_wheels = 13;

/// As 1000 × major + 10 × minor, or 0 if there is no toolkit.
int toolkit_version(const fs::path& root) {
  std::error_code ignored;
  if (!exists(root / "bin/nvcc", ignored)) return 0;
  constexpr std::string_view definition = "#define CUDA_VERSION ";
  std::ifstream header(Toolkit{root}.headers() / "cuda.h");
  for (std::string line; std::getline(header, line);) {
    if (line.starts_with(definition)) return std::stoi(line.substr(definition.size()));
  }
  return 0;
}

/// A wheel has libNAME.so.N, and not the libNAME.so that -l looks for.
std::optional<fs::path> library_in_wheels(const std::string& library, const fs::path& wheels) {
  std::error_code ignored;
  for (const auto& package : fs::directory_iterator(wheels, ignored)) {
    for (const auto& file : fs::directory_iterator(package.path() / "lib", ignored)) {
      if (file.path().stem() == "lib" + library + ".so") return file.path();
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path Toolkit::headers() const {
  std::error_code ignored;
  const fs::directory_iterator target(root / "targets", ignored);
  const bool is_plain = exists(root / "include/cuda.h", ignored) || target == end(target);
  return (is_plain ? root : target->path()) / "include";
}

fs::path Toolkit::libraries() const {
  return exists(root / "lib64") ? root / "lib64" : root / "lib";
}

fs::path nvidia_wheels() {
  const fs::path package = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return exists(package / "__init__.py") ? package.parent_path() / "nvidia" : "";
}

std::vector<fs::path> toolkit_places() {
  std::vector<fs::path> places;
  if (const char* home = std::getenv("CUDA_HOME")) places.emplace_back(home);
  places.emplace_back(KEVO_CUDA_ROOT);
  if (const auto nvcc = find_program("nvcc")) {
    places.push_back(fs::canonical(*nvcc).parent_path().parent_path());
  }
  places.emplace_back("/usr/local/cuda");
  if (const fs::path wheels = nvidia_wheels(); !wheels.empty()) {
    places.push_back(wheels / fmt::format("cu{}", major_of_wheels));
  }
  std::erase(places, "");
  for (fs::path& place : places) place = absolute(place);
  return places;
}

Toolkit find_toolkit(const std::vector<fs::path>& places) {
  std::string too_old;
  for (const fs::path& place : places) {
    const int version = toolkit_version(place);
    const Toolkit found{place, version / 1000, version % 1000 / 10};
    if (version >= oldest_version) return found;
    if (version > 0)
      too_old = fmt::format(" ({} is {}.{})", place.string(), found.major, found.minor);
  }
  throw Error(fmt::format(
      "cannot find CUDA Toolkit 12.4 or later{}; set CUDA_HOME to the folder that holds its "
      "bin/nvcc, or install kevo with pip, which brings one",
      too_old));
}

std::optional<fs::path> find_cuda_tool(const std::string& name) {
  if (auto on_path = find_program(name)) return on_path;
  for (const fs::path& place : toolkit_places()) {
    if (auto found = find_program(place / "bin" / name)) return found;
  }
  return std::nullopt;
}

std::vector<std::string> link_arguments(const std::string& library, const Toolkit& toolkit,
                                        const fs::path& wheels) {
  const auto file = library_in_wheels(library, wheels);
  if (!file || toolkit.major != major_of_wheels ||
      exists(toolkit.libraries() / ("lib" + library + ".so"))) {
    return {"-l" + library};
  }
  const fs::path folder = file->parent_path();
  // The toolkit's own headers first: a wheel's folder may hold another release of them.
  return {"-I" + toolkit.headers().string(), "-I" + (folder.parent_path() / "include").string(),
          "-L" + folder.string(), "-l:" + file->filename().string(),
          "-Xlinker=-rpath," + folder.string()};
}

}  // namespace kevo::gpu
