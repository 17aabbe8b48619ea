#include "gpu/compiler/host_compiler.hpp"

#include <fmt/format.h>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/numbers.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_gcc = 10;

std::string ask_compiler(const fs::path& compiler, const char* question) {
  const Descriptor output = memory_file({});
  const Process process({.arguments = {compiler, question},
                         .descriptors = {output.get(), output.get(), output.get()}});
  if (process.wait_until(seconds_from_now(60)) != 0) {
    throw Error(fmt::format("{} {} failed", compiler.string(), question));
  }
  return std::string(trim(read_file(output.path())));
}

int major_version(const fs::path& compiler) {
  return leading_number<int>(ask_compiler(compiler, "-dumpversion"));
}

HostCompiler find_host_compiler() {
  const std::string system_path = "/usr/bin:/bin";
  if (const auto own = find_program("/usr/bin/g++"); own && major_version(*own) >= oldest_gcc) {
    return {.search_path = system_path};
  }
  const auto found = find_program("g++");
  const int major = found ? major_version(*found) : 0;
  if (major < oldest_gcc) {
    throw Error(fmt::format(
        "kevo compiles kernels with g++ {} or later, and {}. Install your distribution's, or "
        "without root conda-forge's gxx, and put it on PATH",
        oldest_gcc, found ? fmt::format("{} is {}", found->string(), major) : "finds none"));
  }
  const fs::path folder = fs::absolute(*found).parent_path();
  HostCompiler compiler{.search_path = folder.string() + ':' + system_path};
  // Not the whole prefix, which can be a home folder.
  const fs::path prefix = fs::canonical(*found).parent_path().parent_path();
  for (const char* part : {"bin", "include", "lib", "lib64", "libexec"}) {
    compiler.folders.push_back(prefix / part);
  }
  compiler.folders.push_back(prefix / ask_compiler(*found, "-dumpmachine"));
  return compiler;
}

}  // namespace

const HostCompiler& host_compiler() {
  static const HostCompiler compiler = find_host_compiler();
  return compiler;
}

}  // namespace kevo::gpu
