#include "tests/export/project.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "daemon/judging/evaluator.hpp"
#include "gpu/contract/export_code.hpp"
#include "tests/support/harness.hpp"
#include "util/error.hpp"

namespace kevo::test {

Champion champion_of(const std::string& source, const std::string& architecture) {
  return {.kernel = {.id = id_of({source}),
                     .candidate = {source},
                     .origin = Origin::model,
                     .model = "some"},
          .confirmation = {.baseline = "cuBLAS", .speedup = {1.5, 1.4, 1.6}},
          .environment = {.architecture = architecture},
          .ideas = {{.id = "4567", .text = "Unroll the loop."}}};
}

std::string gpu_architecture() {
  try {
    return Evaluator(Target::cuda, {}, bin_dir()).environment().architecture;
  } catch (const Error& error) {
    REQUIRE_THAT(error.what(), Catch::Contains("no CUDA GPU"));
    mark_skipped(error.what());
    return {};
  }
}

std::string output_of(const Words& command) {
  const Outcome outcome = Process(command).wait();
  INFO(command.front() << " printed:\n" << outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

void Project::add(const Problem& problem, const Files& exported) {
  const std::string name = export_name(problem);
  write_files(folder_.path() / name, exported);
  cmake_lines += fmt::format("add_subdirectory({0})\ntarget_link_libraries(app kevo::{0})\n", name);
}

void Project::add(const Problem& problem, const std::string& source,
                  const std::string& architecture) {
  add(problem, export_files(problem, champion_of(source, architecture)));
}

std::string Project::build(const std::string& languages, const std::string& main) const {
  write_file(folder_.path() / main,
             read_file(source_dir() / "tests/export/callers" / (main + ".in")));
  write_file(folder_.path() / "CMakeLists.txt",
             fmt::format("cmake_minimum_required(VERSION 3.18)\nproject(app LANGUAGES {})\n"
                         "set(CMAKE_CXX_STANDARD 14)\n"
                         "add_compile_options(-Wall -Wextra -Wpedantic -Werror)\n"
                         "add_link_options($<HOST_LINK:-pthread>)\n"
                         "add_executable(app {})\n{}",
                         languages, main, cmake_lines));
  const std::string build = folder_.path() / "build";
  output_of({KEVO_CMAKE, "-S", folder_.path(), "-B", build, "-G", KEVO_GENERATOR,
             std::string("-DCMAKE_CUDA_COMPILER=") + KEVO_NVCC});
  output_of({KEVO_CMAKE, "--build", build, "-j2"});
  return build + "/app";
}

}  // namespace kevo::test
