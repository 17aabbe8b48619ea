#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/json.hpp"
#include "gpu/contract/export.hpp"
#include "tests/torch/torch_home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* row_sums = R"(void run(Args a) {
  for (int r = 0; r < 3; ++r) {
    a.sums[r] = 0;
    for (int c = 0; c < 16; ++c) a.sums[r] += a.x[c * a.rows + r];
  }
})";

constexpr const char* scaled_rows = R"(void run(Args a) {
  for (int i = 0; i < a.rows * width; ++i) a.y[i] = a.x[i] * a.gain * a.keep[i / width];
  for (int r = 0; r < a.rows; ++r) a.positive[r] = a.x[r * width] > 0;
})";

Files solution_of(const Problem& problem, const std::string& source, const std::string& format) {
  Champion champion;
  champion.kernel.candidate.source = source;
  champion.environment.architecture = problem.target == Target::cuda ? "sm_100a" : "native";
  return export_files(problem, champion, {.benchmark = format});
}

TEST_CASE_METHOD(TorchHome, "a task and a definition are imported, and get their solutions") {
  if (lacks_pytorch()) return;
  const std::filesystem::path examples = source_dir() / "tests/formats/examples";
  const std::string task = scratch.path() / "task";
  const std::string definition = scratch.path() / "definition";
  const Json written = json(
      {"add", examples / "practice/row_sums_py", "--target", "cpu", "-o", task, "--write-only"});
  CHECK(written.at(0).at("cases").at("untimed") == 1);
  json({"add", examples / "scaled_rows", "--target", "cpu", "-o", definition, "--write-only"});
  const Problem summing = parse_problem(read_problem_folder(task), task);
  Problem scaling = parse_problem(read_problem_folder(definition), definition);

  const std::string submission =
      file("submission.py", solution_of(summing, row_sums, "gpu-mode").at("submission.py"));
  const Json trace =
      Json::parse(solution_of(scaling, scaled_rows, "flashinfer-trace").at("solution.json"));
  CHECK(trace.at("definition") == "007_scaled_rows");
  const std::string solution =
      file("main.py", trace.at("sources").at(0).at("content").get<std::string>());
  const Outcome used =
      Process({python, "-B", source_dir() / "tests/formats/use_solutions.py", submission, solution})
          .wait();
  INFO(used.err);
  CHECK(used.status == 0);

  scaling.target = Target::cuda;
  const Json sol = Json::parse(solution_of(scaling, "", "sol-execbench").at("solution.json"));
  CHECK(sol.at("spec").at("target_hardware") == Json::array({"B200"}));
  CHECK_THAT(to_text(sol.at("spec").at("compile_options")),
             Contains("code=sm_100a") && !Contains("fast_math"));
  CHECK(sol.at("sources").at(0).at("path") == "extension.torch.cpp");
  const std::string extension = sol.at("sources").at(0).at("content");
  CHECK_THAT(
      extension,
      Contains("given_x,\n         float given_gain,\n         const at::Tensor& given_keep,"));

  CHECK_THROWS_WITH(solution_of(summing, row_sums, "sol-execbench"), Contains("from a definition"));
  scaling.inputs.front().name = "renamed";
  CHECK_THROWS_WITH(solution_of(scaling, "", "flashinfer-trace"), Contains("does not describe"));

  // An edit, which spares this test a compilation.
  file("task/problem.toml",
       replace_all(summing.files.at("problem.toml"), "compile = true", "compile = false"));
  CHECK(json({"add", examples / "practice/row_sums_py", "-o", task}).at(0).at("problem") ==
        "practice_row_sums");
}

}  // namespace
}  // namespace kevo::test
