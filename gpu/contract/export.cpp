#include "gpu/contract/export.hpp"

#include <fmt/format.h>

#include "evo/vocabulary/json_codec.hpp"
#include "gpu/contract/export_code.hpp"
#include "gpu/contract/source_parts.hpp"

namespace kevo {
namespace {

constexpr std::string_view cuda_cmake = R"(# add_subdirectory this folder, then link kevo::{name}.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES OFF)  # the kernel is for one architecture, named below
project(kevo_{name} LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(kevo_{name} STATIC {name}.cu)
target_link_libraries(kevo_{name} PUBLIC CUDA::cudart_static)
)";

constexpr std::string_view cpu_cmake = R"(# add_subdirectory this folder, then link kevo::{name}.
cmake_minimum_required(VERSION 3.18)
project(kevo_{name} LANGUAGES CXX)

add_library(kevo_{name} STATIC {name}.cpp)
)";

constexpr std::string_view common_cmake = R"(add_library(kevo::{name} ALIAS kevo_{name})
target_include_directories(kevo_{name} PUBLIC ${{CMAKE_CURRENT_SOURCE_DIR}})
set_target_properties(kevo_{name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(kevo_{name} INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++;m>")
# The flags with which it was judged, in place of any that the project gives its own code.
set_property(TARGET kevo_{name} PROPERTY CXX_STANDARD)
set_property(TARGET kevo_{name} PROPERTY CUDA_STANDARD)
set_property(TARGET kevo_{name} PROPERTY COMPILE_OPTIONS {flags})
)";

std::string cmake_lists(const Problem& problem, const Environment& environment) {
  const bool cuda = problem.target == Target::cuda;
  std::vector<std::string> flags = kernel_flags(problem.target);
  if (cuda) flags.push_back(gencode_flag(environment.architecture));
  const std::string text = std::string(cuda ? cuda_cmake : cpu_cmake) + std::string(common_cmake);
  return fmt::format(fmt::runtime(text), fmt::arg("name", export_name(problem)),
                     fmt::arg("flags", fmt::format("{}", fmt::join(flags, " "))));
}

std::string manifest(const Problem& problem, const Champion& champion) {
  const auto& [kernel, confirmation, environment, ideas] = champion;
  Json idea_chain = Json::array();
  for (const Idea& idea : ideas) {
    idea_chain.push_back({{"id", idea.id}, {"text", idea.text}, {"origin", idea.origin}});
  }
  const Json json{
      {"problem", problem.name},
      {"problem_version", problem.version},
      {"precision", problem.precision},
      {"tolerance_factor", problem.tolerance_factor},
      {"kernel", kernel.id},
      {"knobs", kernel.candidate.knobs},
      {"origin", kernel.origin},
      {"model", kernel.model},
      {"notice", kernel.model.empty()
                     ? "The kernel's source is host code in your build: read it first."
                     : "The kernel's source is model-written, and host code in your build: read "
                       "it first. kevo has built and run it only in its sandbox."},
      {"ideas", idea_chain},
      {"device", environment.device},
      {"architecture", environment.architecture},
      {"driver", environment.driver},
      {"compiler", environment.compiler},
      {"time_ms", confirmation.time_ms},
      {"baseline", confirmation.baseline},
      {"baseline_ms", confirmation.baseline_ms},
      {"speedup", confirmation.speedup},
      {"error_over_allowed", confirmation.judgement.errors},
      {"checks", confirmation.checks}};
  return to_text(json, 2) + "\n";
}

}  // namespace

Files export_files(const Problem& problem, const Champion& champion) {
  Files files = export_code(problem, champion.kernel.candidate, champion.environment.architecture);
  files["CMakeLists.txt"] = cmake_lists(problem, champion.environment);
  files["manifest.json"] = manifest(problem, champion);
  return files;
}

}  // namespace kevo
