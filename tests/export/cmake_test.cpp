// Exports, built with CMake and called from C and C++.
#include <catch2/catch.hpp>

#include "daemon/judging/evaluator.hpp"
#include "tests/export/project.hpp"
#include "tests/export/scaled.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"
#include "util/error.hpp"

namespace kevo::test {
namespace {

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
  CHECK(output_of({add_exports(project, Target::cpu, "native").build("CXX", "cpu.cpp")}) ==
        "doubling: 0, 6\n"
        "axpy: 0, 7\n"
        "bf16: 0, 4080\n"
        "too short 1, too long 1, no multiple 1, alpha 1, NaN 1, unaligned 1, "
        "overlapping 1, adjacent 0, untouched 7\n");
}

TEST_CASE(
    "two threads share an export whose kernel has a static buffer and sets its own rounding") {
  Project project;
  project.add(doubling(Target::cpu), R"(
#include <cfenv>
#include <thread>
void run(Args a) {
  static float scratch[N];
  std::fesetround(FE_TOWARDZERO);
  for (int i = 0; i < N; ++i) scratch[i] = 2 * a.x[i];
  std::this_thread::yield();
  for (int i = 0; i < N; ++i) a.y[i] = scratch[i];
})",
              "native");
  CHECK(output_of({project.build("CXX", "threads.cpp")}) == "0 wrong, 0 in another mode\n");
}

TEST_CASE("an export is built for the processor that judged it, and runs only where it can") {
  Project project;
  const Problem problem = doubling(Target::cpu);
  Champion champion = champion_of(problem.reference(), "x86-64");
  champion.environment.machine_flags = "-march=x86-64 -mavx2";
  const Files files = export_files(problem, champion);
  CHECK_THAT(files.at("CMakeLists.txt"),
             Catch::Contains("-march=x86-64 -mavx2") && !Catch::Contains("native"));
#ifdef __x86_64__
  project.add(problem, files);
  // It takes the place of the compiler's own record of the processor, and has no features.
  project.cmake_lines +=
      "file(WRITE ${CMAKE_BINARY_DIR}/old.c \"unsigned __cpu_model[4]; int "
      "__cpu_indicator_init(void) { return 0; }\")\n"
      "target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/old.c)\n";
  CHECK_THAT(output_of({project.build("C", "cpu.c")}), Catch::StartsWith("1, "));
#endif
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
  CHECK(output_of({project.build("C", "cpu.c")}) == "0, 6\n");
}

TEST_CASE("CUDA exports link into one C++ program, and do nothing without their GPU") {
  if (skip_without_toolkit()) return;
  Project project;
  const std::string app = add_exports(project, Target::cuda, "sm_90a").build("CXX", "cuda.cpp");
  CHECK(output_of({"CUDA_VISIBLE_DEVICES=", app}) == "not covered\n");
}

TEST_CASE("CUDA exports give the right results", "[gpu]") {
  const std::string architecture = gpu_architecture();
  if (architecture.empty()) return;
  Project project;
  CHECK(output_of({add_exports(project, Target::cuda, architecture).build("CXX", "cuda.cpp")}) ==
        "doubling: 0, 6\naxpy: 0, 7\nbf16: 0, 4080\ntoo long 1, workspace 0\n");
}

std::string calls_of_scaled(const ExportExtras& extras) {
  Project project;
  const Problem problem = scaled(Target::cpu);
  project.add(problem, export_files(problem, scaled_by(Target::cpu, 10), extras));
  return output_of({project.build("CXX", "scaled_cpu.cpp")});
}

TEST_CASE("an export prepares its constants, and holds each tensor to its own alignment") {
  CHECK(calls_of_scaled({}) ==
        "prepare: 36 bytes, 1 without them, 0\n"
        "64 rows: 0, 60\n"
        "4 rows: 0, 60\n"
        "6 rows, 8 bytes on: 0, 60\n"
        "4 bytes on: 1, 0\n"
        "65 rows: 1, 0\n"
        "no rows: 1, 0\n"
        "unprepared: 1, 0\n"
        "prepared in y: 1, 0\n");
}

TEST_CASE("a case goes to its own champion, and what was never judged to the fallback") {
  CHECK(calls_of_scaled(scaled_extras(Target::cpu)) ==
        "prepare: 84 bytes, 1 without them, 0\n"
        "64 rows: 0, 60\n"
        "4 rows: 0, 600\n"
        "6 rows, 8 bytes on: 0, 60\n"
        "4 bytes on: 0, 6\n"
        "65 rows: 0, 6\n"
        "no rows: 1, 0\n"
        "unprepared: 1, 0\n"
        "prepared in y: 1, 0\n");
}

TEST_CASE("a tuned fallback takes no shape or alignment that was never judged") {
  CHECK_THAT(
      calls_of_scaled({.fallback = scaled_by(Target::cpu, 7).kernel}),
      Catch::Contains("64 rows: 0, 60\n") && Catch::Contains("4 bytes on: 1, 0\n65 rows: 1, 0\n"));
}

TEST_CASE("a CUDA export dispatches on the architecture and the shape") {
  if (skip_without_toolkit()) return;
  Project project;
  const Problem problem = scaled(Target::cuda);
  project.add(problem,
              export_files(problem, scaled_by(Target::cuda, 10), scaled_extras(Target::cuda)));
  project.cmake_lines +=
      "target_link_options(app PRIVATE LINKER:--wrap=cudaGetDevice,"
      "--wrap=cudaDeviceGetAttribute,--wrap=cudaLaunchKernelExC)\n";
  const std::string app = project.build("CXX", "scaled_cuda.cpp");
  CHECK(output_of({app, "90"}) ==
        "prepare 292: grid 10 at 0; grid 100 at 256; 0\n"
        "64 rows, workspace 40: grid 10 at 0; 0\n"
        "4 rows, workspace 400: grid 100 at 256; 0\n"
        "65 rows, workspace 0: grid 1 at 0; 0\n"
        "no workspace: 1\n");
  CHECK_THAT(output_of({app, "86"}),
             Catch::StartsWith("prepare 292: 0\n64 rows, workspace 0: grid 1 at 0; 0\n"));
  CHECK_THAT(output_of({app, "70"}),
             Catch::StartsWith("prepare 292: 1\n64 rows, workspace 0: 1\n"));

  const auto library = std::filesystem::path(app).parent_path() / "scaled/libkevo_scaled.a";
  CHECK_THAT(output_of({"nm", "--undefined-only", library}),
             Catch::Contains("cudaLaunchKernelExC") &&
                 !Catch::Contains("alloc", Catch::CaseSensitive::No) &&
                 !Catch::Contains("Synchronize"));
}

TEST_CASE("the check passes an export through its header, and fails one that is wrong in a case") {
  const Problem problem = scaled(Target::cpu);
  const Champion right = scaled_by(Target::cpu, 1);
  Evaluator evaluator(Target::cpu, {.compile_seconds = 600, .run_seconds = 120}, bin_dir());
  const Judgement alone = evaluator.check_export(problem, export_files(problem, right)).judgement;
  INFO(alone.reason);
  CHECK(alone.verdict == Verdict::ok);
  const Files spoilt =
      export_files(problem, right, {.case_champions = scaled_extras(Target::cpu).case_champions});
  CHECK(evaluator.check_export(problem, spoilt).judgement.verdict == Verdict::wrong);
}

TEST_CASE("the judge's probes build for a kernel that prepares") {
  const auto image = [](Target target, gpu::Product product) {
    return must_compile(scaled(target), product, scaled_by(target, 10).kernel.candidate)
        .binary.image;
  };
  CHECK_THAT(image(Target::cpu, gpu::Product::export_probe),
             Catch::Contains("kevo_prepared_bytes"));
  if (skip_without_toolkit()) return;
  CHECK_THAT(image(Target::cuda, gpu::Product::export_probe), Catch::Contains("pack"));
  CHECK_THAT(image(Target::cuda, gpu::Product::export_cubin), Catch::Contains("pack"));
  CHECK_THAT(image(Target::cuda, gpu::Product::export_library),
             Catch::Contains("kevo_prepared_bytes"));
}

}  // namespace
}  // namespace kevo::test
