#include "gpu/contract/units.hpp"

#include <fmt/format.h>

#include "gpu/contract/source_parts.hpp"

namespace kevo {
namespace {

constexpr std::string_view cpu_ending = R"(
#line 1 "kevo-calls-{0}"
extern "C" __attribute__((visibility("default"))) void kevo_entry(const void* kevo_args) {{
  {0}(*static_cast<const Args*>(kevo_args));
}}
)";

constexpr std::string_view cuda_baseline_ending = R"(
#line 1 "kevo-calls-baseline"
extern "C" __attribute__((visibility("default")))
const char* kevo_baseline(const void* args, cudaStream_t stream) {
  static std::string failure;
  try {
    baseline(*static_cast<const Args*>(args), stream);
  } catch (const std::exception& error) {
    return (failure = error.what()).c_str();
  }
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
)";

std::string include_lines(const std::vector<std::string>& headers) {
  std::string lines;
  for (const std::string& header : headers) lines += fmt::format("#include \"kevo/{}\"\n", header);
  return lines;
}

}  // namespace

std::string kernel_unit(const Problem& problem, const Candidate& candidate, Flavour flavour) {
  const bool cuda = problem.target == Target::cuda;
  const std::string code =
      fmt::format("{}#line 1 \"{}{}\"\n{}\n", declarations(problem, candidate, flavour),
                  flavour == Flavour::kernel ? "kernel" : "reference", problem.source_extension(),
                  guard_launches(candidate.source));
  return (cuda ? include_lines({"nvrtc_basics.h"}) : "") + implied_includes(problem.target, code) +
         hoisted_includes(candidate.source) + include_lines(prelude_headers(problem.target, code)) +
         code + (cuda ? include_lines({"plan_recorder.h"}) : fmt::format(cpu_ending, "run"));
}

Files nvrtc_headers() {
  Files headers;
  for (const auto& [name, text] : prelude_files()) headers["kevo/" + name] = text;
  for (const auto* name : {"algorithm",
                           "assert.h",
                           "cassert",
                           "cfloat",
                           "climits",
                           "cmath",
                           "cstddef",
                           "cstdint",
                           "cstdio",
                           "cstdlib",
                           "cstring",
                           "cuda.h",
                           "cudaTypedefs.h",
                           "cuda_runtime.h",
                           "cuda_runtime_api.h",
                           "device_launch_parameters.h",
                           "float.h",
                           "limits.h",
                           "math.h",
                           "stddef.h",
                           "stdint.h",
                           "stdio.h",
                           "stdlib.h",
                           "string.h"}) {
    headers[name] = "// Supplied by kevo/nvrtc_basics.h.\n";
  }
  for (const auto* name : {"array", "bit", "limits", "tuple", "type_traits", "utility"}) {
    headers[name] = fmt::format(
        "#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n", name);
  }
  return headers;
}

std::string baseline_unit(const Problem& problem) {
  const bool cuda = problem.target == Target::cuda;
  const std::string file = "baseline" + problem.source_extension();
  const std::string& source = problem.files.at(file);
  const std::string code = signature(problem);
  return implied_includes(problem.target, code + source) +
         (cuda ? "#include <stdexcept>\n#include <string>\n"
               : include_lines(prelude_headers(problem.target, code))) +
         code + fmt::format("#include \"{}\"\n", file) +
         (cuda ? std::string(cuda_baseline_ending) : fmt::format(cpu_ending, "baseline"));
}

}  // namespace kevo
