// Inputs that the problem brings itself: data files and inputs.cpp.
#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/types/npy.hpp"
#include "tests/corpus/judging.hpp"
#include "tests/support/npy_file.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* given_settings = R"(name = "given"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = [4], file = "x.npy" },
          { name = "at", type = "i32", shape = [4], file = "at.npy" }]
outputs = [{ name = "y", type = "f32", shape = [4] }]
)";

std::string kernel_of(const std::string& value) {
  return "void run(Args a) { for (int i = 0; i < 4; ++i) a.y[i] = " + value + "; }";
}

Problem given(Files more = {}) {
  more.insert({{"problem.toml", given_settings},
               {"reference.cpp", kernel_of("2 * a.x[a.at[i]]")},
               {"x.npy", to_base64(npy_file<double>("<f8", "(4,)", {0.5, 1.5, 2.5, 3.5}))},
               {"at.npy", to_base64(npy_file<std::int64_t>("<i8", "(4,)", {3, 2, 1, 0}))}});
  return parse_problem(more, "given");
}

Judgement judged(const Problem& problem, const std::string& value) {
  const auto evaluator = evaluator_for(Target::cpu);
  return evaluator->measure(problem, evaluator->compile(problem, {kernel_of(value)}), {});
}

TEST_CASE("a file of integers serves every family, and one of floats what is timed",
          "[corpus][cpu]") {
  CHECK(judged(given(), "2 * a.x[3 - i]").verdict == Verdict::ok);
  const Judgement remembered = judged(given(), "7 - 2 * i");
  CHECK(remembered.verdict == Verdict::wrong);
  CHECK(remembered.errors.at("normal") == 0);
  CHECK(remembered.family == "offset");
}

TEST_CASE("inputs.cpp runs after the files are read", "[corpus][cpu]") {
  const Problem problem = given({{"inputs.cpp", "void inputs(Args a) { a.at[0] -= 3; }"}});
  CHECK(judged(problem, "2 * a.x[i == 0 ? 0 : 3 - i]").verdict == Verdict::ok);
  CHECK(judged(problem, "2 * a.x[3 - i]").verdict == Verdict::wrong);
}

TEST_CASE("a faulty inputs.cpp is refused with the cause", "[corpus][cpu]") {
  const auto evaluator = evaluator_for(Target::cpu);
  const auto validate = [&](const std::string& body) {
    evaluator->validate(
        given({{"inputs.cpp", "#include <random>\nvoid inputs(Args a) { " + body + " }"}}));
  };
  CHECK_THROWS_WITH(validate("a.x[0] = std::random_device()();"),
                    Contains("other values each time"));
  CHECK_THROWS_WITH(validate("a.x[4096] = 1;"),
                    Contains("inputs.cpp of given failed") && Contains("past the end of x"));
  CHECK_THROWS_WITH(validate("a.x = ;"), Contains("inputs.cpp of given does not compile"));
}

}  // namespace
}  // namespace kevo::test
