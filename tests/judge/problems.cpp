#include "tests/judge/problems.hpp"

#include <fmt/format.h>

#include <set>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

/// A problem whose reference does `statement` for each `i` below `count`.
Problem elementwise(Target target, const std::string& toml, const std::string& count,
                    const std::string& statement) {
  Files files{{"problem.toml", fmt::format("target = \"{}\"\n{}", name_of(target), toml)}};
  if (target == Target::cpu) {
    files["reference.cpp"] =
        fmt::format("void run(Args a) {{ for (int i = 0; i < {}; ++i) {}; }}\n", count, statement);
  } else {
    files["reference.cu"] = fmt::format(R"(
extern "C" __global__ void each(Args a) {{
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < {0}) {1};
}}
__host__ __device__ void plan(Plan& p, Args a) {{
  LAUNCH(p, each, {{.grid = ({0} + 255) / 256, .block = 256}}, a);
}}
)",
                                        count, statement);
  }
  return parse_problem(files, "test");
}

}  // namespace

Problem doubling(Target target, const std::string& dim) {
  return elementwise(target, R"(name = "doubling"
inputs = [{ name = "x", type = "f32", shape = ["N"] }]
outputs = [{ name = "y", type = "f32", shape = ["N"] }]
[dims]
N = )" + dim,
                     "N", "a.y[i] = 2.0 * a.x[i]");
}

Problem axpy(Target target, const std::string& element_type) {
  const std::string toml = fmt::format(R"(name = "axpy-{0}"
inputs = [{{ name = "x", type = "{0}", shape = ["N"] }},
          {{ name = "y", type = "{0}", shape = ["N"], inout = true }}]
scalars = [{{ name = "alpha", type = "f32", range = [1, 3] }}]
dims = {{ N = {{ min = 8, max = 4096, multiple_of = 4 }} }})",
                                       element_type);
  return elementwise(target, toml, "a.N", "a.y[i] = a.y[i] + double{a.alpha} * a.x[i]");
}

std::vector<Problem> built_in_problems(Target target) {
  const std::filesystem::directory_iterator entries(source_dir() / "etc/problems");
  std::vector<Problem> problems;
  for (const auto& folder : std::set<std::filesystem::path>(begin(entries), end(entries))) {
    Problem problem = parse_problem(read_problem_folder(folder), folder.string());
    if (problem.target == target) problems.push_back(std::move(problem));
  }
  return problems;
}

std::vector<std::string> seeds_of(const Problem& problem) {
  std::vector<std::string> seeds;
  for (const auto& [name, text] : problem.files) {
    if (name.starts_with("seeds/")) seeds.push_back(text);
  }
  return seeds;
}

}  // namespace kevo::test
