// kevo's own library: each block on its own, and the complete kernels that the prompts show.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/export/project.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

/// An example's name is its problem's, then its architecture.
std::filesystem::path example_path(const std::string& problem, const std::string& architecture) {
  return source_dir() / fmt::format("etc/prompts/examples/{}_sm{}.cu", problem, architecture);
}

const auto examples = {std::tuple<std::string, std::string>{"matmul_fp16", "80"},
                       {"matmul_fp16", "90"},
                       {"attention_fp16", "90"}};

Problem built_in(const std::string& name) {
  return parse_problem(read_problem_folder(source_dir() / "etc/problems" / name), name);
}

void check_blocks(const std::string& architecture, const std::string& gencode) {
  if (skip_without_toolkit()) return;
  const ScratchFolder scratch;
  const std::string program = scratch.path() / "checks";
  output_of({KEVO_NVCC, "-std=c++20", "-Werror=all-warnings", "-I", source_dir(), "-I",
             source_dir() / "etc/include", "-DARCHITECTURE=" + architecture, "-gencode=" + gencode,
             source_dir() / "tests/library/device/main.cu", "-o", program});
  const Outcome outcome = Process({program}).wait();
  if (outcome.status == 77) return mark_skipped("they compile, but there is no GPU to run them");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("the blocks for Ampere are right") {
  check_blocks("80", "arch=compute_80,code=[sm_80,compute_80]");
}

TEST_CASE("the blocks for Ada are right") {
  check_blocks("89", "arch=compute_89,code=[sm_89,compute_89]");
}

TEST_CASE("the blocks for Hopper are right") {
  check_blocks("90", "arch=compute_90a,code=sm_90a");
}

TEST_CASE("the examples compile with their products unserialised and in registers") {
  if (skip_without_toolkit()) return;
  for (const auto& [problem, architecture] : examples) {
    const bool hopper = architecture == "90";
    const Resources resources =
        must_compile(built_in(problem), gpu::Product::kernel,
                     {read_file(example_path(problem, architecture))}, hopper ? "sm_90a" : "sm_80")
            .binary.resources;
    INFO(problem << " for sm_" << architecture);
    CHECK(resources.compiler_notes.empty());
    CHECK(resources.instructions.contains(hopper ? "wgmma" : "mma"));
    CHECK_FALSE(resources.instructions.contains("local_access"));
  }
}

TEST_CASE_METHOD(Home, "the examples pass the judge") {
  const Outcome gpu =
      Process({"nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"}).wait();
  if (!gpu.out.starts_with("9.0")) return mark_skipped("no Hopper GPU");
  for (const auto& [problem, architecture] : examples) {
    const Outcome checked = kevo({"check", problem, example_path(problem, architecture), "--json"});
    INFO(checked.out << checked.err);
    CHECK(Json::parse(checked.out).at("verdict") == "ok");
  }
}

TEST_CASE("a wrong use of the library gets a message that says what to change") {
  if (skip_without_toolkit()) return;
  const auto [statement, message] = GENERATE(table<std::string, std::string>({
      {"wgmma(d, x, x);", "need k contiguous"},
      {"auto copy = x.part<8>(0);", "by reference"},
      {"Sum mine;", "write kevo:: before"},
  }));
  const std::string source = fmt::format(R"(#include <kevo/sm90.cuh>
using namespace kevo;
struct Sum {{}};
__global__ void k() {{ __shared__ SharedTile<float, 64, 64> x; Accumulator<64> d; {} }}
void plan(Plan&, Args) {{}})",
                                         statement);
  CHECK_THAT(compile_error(doubling(Target::cuda), source), Catch::Contains(message));
}

TEST_CASE("an export carries the part of the library that it uses, and builds with it") {
  if (skip_without_toolkit()) return;
  const Problem problem = built_in("matmul_fp16");
  const Champion hopper = champion_of(read_file(example_path(problem.name, "90")), "sm_90a");
  const Champion ampere = champion_of(read_file(example_path(problem.name, "80")), "sm_80");
  CHECK_FALSE(export_files(problem, ampere).contains("include/kevo/wgmma.cuh"));
  CHECK(why_not_portable(ampere).empty());
  CHECK_FALSE(why_not_portable(champion_of("#include <kevo/sm90.cuh>", "sm_90a")).empty());

  const ScratchFolder folder;
  write_files(folder.path(), export_files(problem, hopper));
  output_of({KEVO_CMAKE, "-S", folder.path(), "-B", folder.path() / "build", "-G", KEVO_GENERATOR,
             std::string("-DCMAKE_CUDA_COMPILER=") + KEVO_NVCC});
  output_of({KEVO_CMAKE, "--build", folder.path() / "build"});
  must_compile(problem, gpu::Product::export_cubin, hopper.kernel.candidate);
}

}  // namespace
}  // namespace kevo::test
