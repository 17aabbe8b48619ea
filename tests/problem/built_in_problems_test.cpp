#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/expression.hpp"
#include "evo/types/knobs.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

Problem built_in(const fs::path& name) {
  const fs::path folder = test::source_dir() / "etc/problems" / name;
  return parse_problem(read_problem_folder(folder), folder.string());
}

TEST_CASE("every built-in problem has its folder's name, and every seed is tunable") {
  int problems = 0;
  for (const auto& entry : fs::directory_iterator(test::source_dir() / "etc/problems")) {
    CAPTURE(entry.path());
    const Problem problem = built_in(entry.path().filename());
    CHECK(problem.name == entry.path().filename().string());
    for (const auto& [name, source] : problem.files) {
      if (name.starts_with("seeds/")) CHECK(parse_knobs(source).size() >= 3);
    }
    ++problems;
  }
  CHECK(problems >= 17);
}

TEST_CASE("the built-in CUDA problems have their published sizes") {
  using Extents = std::vector<std::int64_t>;
  const auto [name, precision, input, output] =
      GENERATE(table<std::string, Precision, Extents, Extents>({
          {"matmul", Precision::fp32, {4096, 4096}, {4096, 4096}},
          {"conv2d", Precision::tf32, {100, 3, 224, 224}, {100, 96, 55, 55}},
          {"softmax", Precision::fp32, {4096, 65536}, {4096, 65536}},
          {"layernorm", Precision::fp32, {16, 64, 256, 256}, {16, 64, 256, 256}},
          {"conv_relu_pool", Precision::tf32, {100, 3, 224, 224}, {100, 96, 27, 27}},
          {"matmul_fp16", Precision::fp16, {4096, 4096}, {4096, 4096}},
          {"attention_fp16", Precision::fp16, {4, 16, 4096, 128}, {4, 16, 4096, 128}},
      }));
  CAPTURE(name);
  const Problem problem = built_in(name);
  CHECK(problem.precision == precision);
  CHECK(problem.tolerance_factor == 1);
  CHECK(extents_of(problem.inputs.at(0), problem.cases.at(0).dims) == input);
  CHECK(extents_of(problem.outputs.at(0), problem.cases.at(0).dims) == output);
  CHECK(problem.files.contains("baseline.py"));
  CHECK(std::ranges::any_of(problem.files,
                            [](const auto& file) { return file.first.starts_with("seeds/"); }));
}

TEST_CASE("the manual's example problem is valid") {
  const std::string manual = read_file(test::source_dir() / "docs/problems.md");
  const auto block = [&](const std::string& language) {
    const std::size_t start = manual.find('\n', manual.find("```" + language)) + 1;
    return manual.substr(start, manual.find("```", start) - start);
  };
  const Files files{{"problem.toml", block("toml")}, {"reference.cu", block("cpp")}};
  CHECK(parse_problem(files, "manual").cases.size() == 2);
}

}  // namespace
}  // namespace kevo
