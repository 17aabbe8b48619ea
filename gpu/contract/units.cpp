#include "gpu/contract/units.hpp"

#include <fmt/format.h>

#include "gpu/contract/includes.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::string_view cpu_ending = R"(
#line 1 "kevo-calls-{0}"
extern "C" __attribute__((visibility("default"))) void kevo_entry(const void* kevo_args) {{
  {0}(*static_cast<const Args*>(kevo_args));
}}
)";

constexpr std::string_view cpu_prepare_ending = R"(
#line 1 "kevo-calls-prepare"
extern "C" __attribute__((visibility("default"))) void kevo_prepare(const void* kevo_args) {
  prepare(*static_cast<const Args*>(kevo_args));
}
extern "C" __attribute__((visibility("default"))) void kevo_prepared_bytes(const void* kevo_args) {
  *static_cast<uint64_t*>(static_cast<const Args*>(kevo_args)->prepared) = PREPARED_BYTES;
}
)";

constexpr std::string_view inputs_ending = R"(
#line 1 "kevo-calls-inputs"
template <class KevoArgs>
void kevo_call_inputs(const KevoArgs& kevo_args, uint64_t kevo_seed) {
  if constexpr (requires { inputs(kevo_args); }) inputs(kevo_args);
  else inputs(kevo_args, kevo_seed);
}
extern "C" __attribute__((visibility("default"))) void kevo_entry(const void* kevo_args) {
  const Args* kevo_values = static_cast<const Args*>(kevo_args);
  kevo_call_inputs(*kevo_values, *reinterpret_cast<const uint64_t*>(kevo_values + 1));
}
)";

constexpr std::string_view cuda_baseline_ending = R"(
#line 1 "kevo-calls-baseline"
extern "C" __attribute__((visibility("default")))
const char* kevo_baseline(const void* args, cudaStream_t stream) {
  static std::string failure;
  cudaGetLastError();  // a failed capture leaves one behind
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

std::string kernel_ending(Target target, bool prepares) {
  if (target == Target::cpu) {
    return fmt::format(cpu_ending, "run").append(prepares ? cpu_prepare_ending : "");
  }
  return (prepares ? "#define KEVO_HAS_PREPARE\n" : "") + include_lines({"plan_recorder.h"});
}

/// `macros` hold for the source, but not for its includes or for Args.
std::string unit_with(const Problem& problem, const Candidate& candidate, Flavour flavour,
                      std::string_view macros) {
  const bool cuda = problem.target == Target::cuda;
  const std::string preamble = declarations(problem, candidate, flavour);
  const std::string code =
      fmt::format("{}{}#line 1 \"{}{}\"\n{}\n", preamble, macros,
                  flavour == Flavour::kernel ? "kernel" : "reference", problem.source_extension(),
                  guard_launches(candidate.source));
  return (cuda ? include_lines({"nvrtc_basics.h"}) : "") +
         leading_includes(problem.target, preamble, candidate.source,
                          kernel_constants(problem, candidate)) +
         include_lines(prelude_headers(problem.target, code)) + code +
         kernel_ending(problem.target, has_prepare(problem, candidate.source));
}

}  // namespace

std::string kernel_unit(const Problem& problem, const Candidate& candidate, Flavour flavour) {
  return unit_with(problem, candidate, flavour, "");
}

std::string single_unit(const Problem& problem) {
  const std::string& source = problem.reference();
  if (contains(source, "double2") || contains(source, "double4")) {
    throw Error("its vectors of doubles would reach past arrays of floats");
  }
  return "#define KEVO_REAL float\n" + unit_with(problem, {source + "\n#undef double\n"},
                                                 Flavour::reference, "#define double float\n");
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

std::string inputs_unit(const Problem& problem) {
  const std::string& source = problem.files.at("inputs.cpp");
  const std::string code = signature(generator_view(problem));
  return leading_includes(Target::cpu, code, source) +
         include_lines(prelude_headers(Target::cpu, code + source)) + code +
         "#include \"inputs.cpp\"\n" + std::string(inputs_ending);
}

std::string baseline_unit(const Problem& problem) {
  const bool cuda = problem.target == Target::cuda;
  const std::string file = problem.source_of(problem.baseline);
  const std::string& source = problem.files.at(file);
  const std::string code = signature(problem);
  return implied_includes(problem.target, code + source) +
         (cuda ? "#include <stdexcept>\n#include <string>\n"
               : include_lines(prelude_headers(problem.target, code))) +
         code + fmt::format("#include \"{}\"\n", file) +
         (cuda ? std::string(cuda_baseline_ending) : fmt::format(cpu_ending, "baseline"));
}

}  // namespace kevo
