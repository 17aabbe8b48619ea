// Problems on which a search would prove nothing, or which cannot be judged.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "tests/corpus/judging.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* settings = R"(name = "unfit"
target = "{}"
inputs = [{{ name = "x", type = "f32", shape = ["N"]{} }}]
outputs = [{{ name = "y", type = "f32", shape = ["N"] }}]
[dims]
N = {}
)";

constexpr const char* cpu_reference = R"(void run(Args a) {{
  for (long long i = 0; i < N; ++i) {{
    const double x = a.x[i];
    a.y[i] = {};
  }}
}})";

constexpr const char* cuda_reference = R"(__global__ void each(Args a) {{
  const long long i = blockIdx.x * 256LL + threadIdx.x;
  const double x = a.x[i];
  a.y[i] = {};
}}
__host__ __device__ void plan(Plan& p, Args a) {{
  LAUNCH(p, each, {{.grid = N / 256, .block = 256}}, a);
}})";

struct Elementwise {
  std::string result;  ///< An expression in x.
  std::string range;
  long long count = 1024;
};

Problem problem_for(Target target, const Elementwise& wanted) {
  const bool cuda = target == Target::cuda;
  const std::string range = wanted.range.empty() ? "" : ", range = " + wanted.range;
  return parse_problem(
      {{"problem.toml", fmt::format(settings, name_of(target), range, wanted.count)},
       {cuda ? "reference.cu" : "reference.cpp",
        fmt::format(fmt::runtime(cuda ? cuda_reference : cpu_reference), wanted.result)}},
      "unfit");
}

void check_refusals(Target target) {
  const auto evaluator = evaluator_for(target);
  if (!evaluator) return;
  const auto validate = [&](const Elementwise& wanted) {
    evaluator->validate(problem_for(target, wanted));
  };
  CHECK_THROWS_WITH(validate({"x - x"}), Contains("writes only zeros"));
  CHECK_THROWS_WITH(validate({"tanh(x)", "[20, 30]"}), Contains("writes one constant"));
  CHECK_THROWS_WITH(validate({"fmax(x, 0.0)", "[0, 1]"}), Contains("copies the input x"));
  CHECK_THROWS_WITH(validate({"sqrt(x)"}), Contains("NaN") && Contains("`range`"));
  // x and y in fp32 and in fp64, and a copy of y in each: 36 bytes an element.
  CHECK_THROWS_WITH(validate({.result = "2 * x", .count = 1LL << 36}),
                    Contains("needs 2304.0 GiB"));
  CHECK_NOTHROW(validate({"sqrt(x)", "[0, 1]"}));
}

TEST_CASE("unfit CPU problems are refused with the cause", "[corpus][cpu]") {
  check_refusals(Target::cpu);
}

TEST_CASE("unfit CUDA problems are refused with the cause", "[corpus][gpu]") {
  check_refusals(Target::cuda);
}

}  // namespace
}  // namespace kevo::test
