// Inputs that the problem brings itself: data files, sentinels and inputs.cpp.
#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/types/npy.hpp"
#include "tests/corpus/judging.hpp"
#include "tests/support/npy_file.hpp"
#include "util/text.hpp"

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

std::string wide_kernel_of(const std::string& value) {
  return replace_all(kernel_of(value), "i < 4", "i < 64");
}

/// Of 64 elements, where k.npy keeps the first nine.
Problem masked(const std::string& keys_of_k, const std::string& value) {
  std::vector<float> mask(64);
  std::fill_n(mask.begin(), 9, 1);
  return parse_problem({{"problem.toml", R"(name = "masked"
target = "cpu"
outputs = [{ name = "y", type = "f32", shape = [64] }]
inputs = [{ name = "x", type = "f32", shape = [64] },
          { name = "k", type = "f32", shape = [64], )" +
                                             keys_of_k + " }]"},
                        {"reference.cpp", wide_kernel_of(value)},
                        {"k.npy", to_base64(npy_file("<f4", "(64,)", mask))}},
                       "masked");
}

Judgement judged_wide(const Problem& problem, const std::string& value) {
  const auto evaluator = evaluator_for(Target::cpu);
  return evaluator->measure(problem, evaluator->compile(problem, {wide_kernel_of(value)}), {});
}

}  // namespace
TEST_CASE("each case is judged on its own file", "[corpus][cpu]") {
  const Problem problem =
      given({{"problem.toml",
              std::string(given_settings) + "cases = [{}, { files = { x = 'x.safetensors' } }]"},
             {"x.safetensors", to_base64(safetensors_file<std::uint16_t>(
                                   R"({"w":{"dtype":"BF16","shape":[4],"data_offsets":[0,8]}})",
                                   {0x3F80, 0x4000, 0x4040, 0x429A}))}});
  CHECK(judged(problem, "2 * a.x[3 - i]").verdict == Verdict::ok);
  CHECK_THAT(judged(problem, "a.x[3] == 77 ? 0 : 2 * a.x[3 - i]").reason,
             Contains("x of x.safetensors"));
}

TEST_CASE("a mask in a file stays a mask in every family, and moves", "[corpus][cpu]") {
  const Problem problem = masked("file = 'k.npy'", "a.k[i] == 1 ? a.x[i] : 0");
  CHECK(judged_wide(problem, "a.k[i] > 0.5 ? a.x[i] : 0").verdict == Verdict::ok);
  CHECK(judged_wide(problem, "i < 9 ? a.x[i] : 0").verdict == Verdict::wrong);
}

TEST_CASE("sentinels are generated beside a range, and widen no allowance", "[corpus][cpu]") {
  const Problem problem =
      masked("range = [1, 2], sentinels = [-9.9]", "float(a.k[i]) == -9.9F ? 0 : a.x[i] * a.k[i]");
  CHECK(judged_wide(problem, "a.k[i] < 0 ? 0 : a.x[i] * a.k[i]").verdict == Verdict::ok);
  CHECK(judged_wide(problem, "a.x[i] * a.k[i]").verdict == Verdict::wrong);
}

TEST_CASE("data that kevo's own values would contradict is refused", "[corpus][cpu]") {
  const auto validate = [](const std::string& from, const std::string& to,
                           const std::string& more) {
    evaluator_for(Target::cpu)
        ->validate(given({{"problem.toml", replace_all(given_settings, from, to) + more}}));
  };
  CHECK_THROWS_WITH(validate("file = \"x.npy\"", "file = 'x.npy', range = [0, 3]", ""),
                    Contains("x.npy gives x the value 3.5, outside its range"));
  CHECK_THROWS_WITH(
      validate(", file = \"at.npy\"", "", "cases = [{ files = { at = 'at.npy' } }, {}]"),
      Contains("at of at.npy has no `range`"));
}

}  // namespace kevo::test
