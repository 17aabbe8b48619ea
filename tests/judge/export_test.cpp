// Exports, built and called by a project that knows nothing of kevo.
#include "gpu/contract/export.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "daemon/judging/evaluator.hpp"
#include "evo/vocabulary/error.hpp"
#include "evo/vocabulary/files.hpp"
#include "gpu/contract/export_code.hpp"
#include "gpu/protocol/process.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

Champion champion_of(const std::string& source, const std::string& architecture) {
  return {.kernel = {.id = "0123", .candidate = {source}, .origin = Origin::model, .model = "some"},
          .confirmation = {.baseline = "cuBLAS", .speedup = {1.5, 1.4, 1.6}},
          .environment = {.architecture = architecture},
          .ideas = {{.id = "4567", .text = "Unroll the loop."}}};
}

/// Returns what it printed. Fails the test unless it succeeds.
std::string run(const std::vector<std::string>& arguments) {
  const gpu::Descriptor nothing = gpu::memory_file({});
  const gpu::Descriptor output = gpu::memory_file({});
  const gpu::Process process({.arguments = arguments,
                              .environment = gpu::current_environment(),
                              .descriptors = {nothing.get(), output.get(), output.get()},
                              .own_group = true});
  const std::optional<int> status = process.wait_until(gpu::seconds_from_now(600));
  std::string printed = read_file(output.path());
  INFO(arguments.front() << " printed:\n" << printed);
  REQUIRE(status == 0);
  return printed;
}

class Project {
 public:
  void add(const Problem& problem, const std::string& source, const std::string& architecture) {
    const std::string name = export_name(problem);
    write_files(folder_.path() / name, export_files(problem, champion_of(source, architecture)));
    links_ += fmt::format("add_subdirectory({0})\ntarget_link_libraries(app kevo::{0})\n", name);
  }

  /// Builds `tests/judge/callers/MAIN.in` with the exports, and returns what it prints.
  std::string build_and_run(const std::string& languages, const std::string& main) const {
    write_file(folder_.path() / main,
               read_file(source_dir() / "tests/judge/callers" / (main + ".in")));
    write_file(folder_.path() / "CMakeLists.txt",
               fmt::format("cmake_minimum_required(VERSION 3.18)\nproject(app LANGUAGES {})\n"
                           "set(CMAKE_CXX_STANDARD 14)\n"
                           "add_compile_options(-Wall -Wextra -Wpedantic -Werror)\n"
                           "add_executable(app {})\n{}",
                           languages, main, links_));
    const std::string build = folder_.path() / "build";
    run({KEVO_CMAKE, "-S", folder_.path(), "-B", build, "-G", KEVO_GENERATOR,
         std::string("-DCMAKE_CUDA_COMPILER=") + KEVO_NVCC});
    run({KEVO_CMAKE, "--build", build, "-j2"});
    std::vector<std::string> command = launcher;
    command.push_back(build + "/app");
    return run(command);
  }

  std::vector<std::string> launcher;

 private:
  ScratchFolder folder_;
  std::string links_;
};

/// Three exports that use the same names: `Args`, `N`, `run` or `plan`, and one with C linkage.
Project& add_exports(Project& project, Target target, const std::string& architecture) {
  const std::string helper =
      target == Target::cpu ? "extern \"C\" int helper() { return 1; }\n" : "";
  const Problem single = axpy(target, "f32");
  const Problem half = axpy(target, "bf16");
  const Problem fixed = doubling(target);
  project.add(single, helper + single.reference(), architecture);
  project.add(half, half.reference(), architecture);
  project.add(fixed, helper + fixed.reference(), architecture);
  return project;
}

TEST_CASE("CPU exports link into one C++ program, and refuse what was never judged") {
  Project project;
  CHECK(add_exports(project, Target::cpu, "native").build_and_run("CXX", "cpu.cpp") ==
        "doubling: 0, 6\n"
        "axpy: 0, 7\n"
        "bf16: 0, 4080\n"
        "too short 1, too long 1, no multiple 1, alpha 1, NaN 1, unaligned 1, untouched 7\n");
}

TEST_CASE("a C program calls a CPU export") {
  Project project;
  const Problem problem = doubling(Target::cpu);
  project.add(problem, R"(
void run(Args a) {
  static_assert(__cplusplus >= 202002);
  const std::vector<float> copy(a.x, a.x + N);
  for (int i = 0; i < N; ++i) a.y[i] = 2 * copy[i];
})",
              "native");
  CHECK(project.build_and_run("C", "cpu.c") == "0, 6\n");
}

TEST_CASE("CUDA exports link into one C++ program, and do nothing without their GPU") {
  if (skip_without_toolkit()) return;
  Project project;
  project.launcher = {"env", "CUDA_VISIBLE_DEVICES="};
  CHECK(add_exports(project, Target::cuda, "sm_90a").build_and_run("CXX", "cuda.cpp") ==
        "not covered\n");
}

TEST_CASE("CUDA exports give the right results", "[gpu]") {
  std::string architecture;
  try {
    architecture = Evaluator(Target::cuda, {}, bin_dir()).environment().architecture;
  } catch (const Error& error) {
    REQUIRE_THAT(error.what(), Catch::Contains("no CUDA GPU"));
    mark_skipped(error.what());
    return;
  }
  Project project;
  CHECK(add_exports(project, Target::cuda, architecture).build_and_run("CXX", "cuda.cpp") ==
        "doubling: 0, 6\naxpy: 0, 7\nbf16: 0, 4080\ntoo long 1, workspace 0\n");
}

TEST_CASE("a champion always exports as the same bytes, with its knobs and its story") {
  const Problem problem = doubling(Target::cpu);
  Champion champion = champion_of("// knob STEP: 1, 8\n" + problem.reference(), "znver3");
  champion.kernel.candidate.knobs = {{"STEP", 8}};
  const Files files = export_files(problem, champion);
  CHECK(files == export_files(doubling(Target::cpu), champion));
  CHECK_THAT(files.at("doubling.cpp"), Catch::Contains("constexpr int STEP = 8;"));

  const auto manifest = nlohmann::json::parse(files.at("manifest.json"));
  CHECK(manifest.at("problem_version") == problem.version);
  CHECK(manifest.at("baseline") == "cuBLAS");
  CHECK(manifest.at("speedup").at("low") == 1.4);
  CHECK(manifest.at("ideas").at(0).at("text") == "Unroll the loop.");
  CHECK_THAT(manifest.at("notice"), Catch::Contains("model-written"));
}

}  // namespace
}  // namespace kevo::test
