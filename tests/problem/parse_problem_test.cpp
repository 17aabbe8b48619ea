#include "evo/problem/parse_problem.hpp"

#include <catch2/catch.hpp>

#include "util/text.hpp"

namespace kevo {
namespace {

using Catch::Contains;
using Catch::StartsWith;

constexpr const char* everything = R"(name = "fused-add"
description = "Adds in place."
precision = "bf16"
flops = "T * H"
tolerance_factor = 2
truth = "declared"
[dims]
T = { min = 3, max = 100, multiple_of = 8 }
H = 64
HALF = "H / 2"
[[inputs]]
name = "x"
type = "bf16"
shape = ["T", "H"]
inout = true
[[inputs]]
name = "slots"
type = "i32"
shape = ["T + 1", 2]
range = [0, 9]
[[outputs]]
name = "y"
type = "f32"
shape = ["T"]
[[scalars]]
name = "eps"
type = "f32"
range = [0.25, 0.75]
[[cases]]
dims = { T = 16 }
weight = 3
cache = "warm"
[[cases]]
scalars = { eps = 0.3 }
[baseline]
name = "ours"
sources = ["./lib/add.cu"]
includes = ["lib", "/opt/include"]
flags = ["-DFAST"]
libraries = ["cublas"]
optional = true
)";

constexpr const char* smallest = R"(name = "negate"
inputs = [{ name = "x", type = "f32", shape = [8], inout = true }]
)";

Files folder_with(const std::string& toml = everything) {
  return {{"problem.toml", toml},
          {"reference.cu", "// reference\n"},
          {"baseline.cu", "#include \"add.h\"\n"},
          {"lib/add.cu", "// add\n"},
          {"lib/add.h", "#include <detail/tile.h>\n"},
          {"lib/detail/tile.h", "// tile\n"},
          {"seeds/first.cu", "// seed\n"}};
}

Problem edited(const std::string& from, const std::string& to) {
  REQUIRE_THAT(everything, Contains(from));
  return parse_problem(folder_with(replace_all(everything, from, to)), "p");
}

Problem with_file(const std::string& name, const std::string& content) {
  Files files = folder_with();
  files[name] = content;
  return parse_problem(files, "p");
}

TEST_CASE("every key of a problem is read") {
  const Problem problem = parse_problem(folder_with(), "p");
  CHECK(problem.name == "fused-add");
  CHECK(problem.description == "Adds in place.");
  CHECK(problem.precision == Precision::bf16);
  CHECK(problem.truth == TruthKind::declared);
  CHECK(problem.tolerance_factor == 2);
  CHECK(problem.flops == "T * H");
  CHECK(problem.files == folder_with());

  REQUIRE(problem.dims.size() == 3);
  CHECK(problem.dims[0].name == "T");
  CHECK(problem.dims[0].min == 8);
  CHECK(problem.dims[0].max == 96);
  CHECK(problem.dims[2].min == 32);
  CHECK(problem.inputs.at(0).inout);
  CHECK(problem.inputs.at(1).type == ElementType::i32);
  CHECK(problem.inputs.at(1).shape == std::vector<std::string>{"T + 1", "2"});
  CHECK(problem.inputs.at(1).range.value().high == 9);
  CHECK(problem.outputs.at(0).name == "y");

  REQUIRE(problem.cases.size() == 2);
  CHECK(problem.cases[0].dims == DimValues{{"T", 16}, {"H", 64}, {"HALF", 32}});
  CHECK(problem.cases[0].scalars.at("eps") == 0.5);
  CHECK(problem.cases[0].weight == 3);
  CHECK(problem.cases[0].cache == CacheState::warm);
  CHECK(problem.cases[1].dims.at("T") == 96);
  CHECK(problem.cases[1].scalars.at("eps") == 0.3);

  CHECK(problem.baseline.name == "ours");
  CHECK(problem.baseline.sources == std::vector<std::string>{"lib/add.cu"});
  CHECK(problem.baseline.includes == std::vector<std::string>{"lib", "/opt/include"});
  CHECK(problem.baseline.flags == std::vector<std::string>{"-DFAST"});
  CHECK(problem.baseline.libraries == std::vector<std::string>{"cublas"});
  CHECK(problem.baseline.optional);
}

TEST_CASE("the smallest problem takes the defaults") {
  const Problem problem = parse_problem(folder_with(smallest), "p");
  CHECK(problem.target == Target::cuda);
  CHECK(problem.precision == Precision::fp32);
  CHECK(problem.cases.size() == 1);
  CHECK(problem.baseline.name == "baseline.cu");
}

TEST_CASE("a mistake in problem.toml is named with its line and fix") {
  const auto [from, to, line, words] = GENERATE(table<std::string, std::string, int, std::string>({
      {"precision", "precison", 3, "did you mean 'precision'?"},
      {"fused-add", "2fast", 1, "a letter first"},
      {"fused-add", "../up", 1, "cannot be a name"},
      {"\"T * H\"", "\"T * W\"", 4, "W is not a dim"},
      {"factor = 2", "factor = 0", 5, "at least"},
      {"max = 100", "max = 3000000000", 8, "at most 2147483647"},
      {"max = 100", "max = 9", 8, "fewer than two sizes"},
      {"H / 2", "T / 2", 10, "only the fixed dims above it"},
      {"HALF", "plan", 10, "already defined"},
      {"\"x\"", "\"float\"", 12, "C++ keyword"},
      {"\"x\"", "\"__x\"", 12, "reserved"},
      {"\"x\"", "\"H\"", 12, "used twice"},
      {"type = \"bf16\"", "type = \"f24\"", 13, "f64, f32, f16"},
      {"inout = true", "strides = [1, 2]", 15, "elements of x overlap"},
      {"inout = true", "strides = [64]", 15, "x has 2 axes"},
      {"inout = true", "strides = [0, 1]", 15, "overlap"},
      {"inout = true", "strides = [9000000000000000000, 1]", 15, "spans over"},
      {"inout = true", "align = 24", 15, "power of two"},
      {"inout = true", "align = 1", 15, "at least 2"},
      {"inout = true", "constant = true", 15, "depends on the dynamic T"},
      {"inout = true", "constant = true\ninout = true", 15, "both constant and inout"},
      {"inout = true", "file = \"x.npy\"", 15, "depends on the dynamic T"},
      {R"(name = "ours")", R"(name = "a\nb")", 36, "must be one line"},
      {"optional = true", "compile = true", 41, "baseline.py, which is missing"},
      {"T + 1", "T - 8", 19, "at least 1 (at T = 8)"},
      {"T + 1", "1 + 1 / ((T - 16) * (T - 16))", 19, "division by zero (at T = 16)"},
      {"H = 64", "H = 4611686018427387904", 14, "overflows"},
      {"H = 64", "H = 1099511627776", 14, "limit of 2^40"},
      {"[0, 9]", "[9, 0]", 20, "backwards"},
      {"[0, 9]", "[0, 9.5]", 20, "use an integer"},
      {"[0, 9]", "[0, 3e9]", 20, "does not fit i32"},
      {"[0, 9]", "[0]", 20, "[low, high]"},
      {"[[outputs]]", "[outputs]", 21, "write [[outputs]]"},
      {"shape = [\"T\"]", "", 21, "'shape' is missing"},
      {"\"f32\"\nrange", "\"f16\"\nrange", 27, "a scalar must be"},
      {"T = 16", "T = 17", 30, "multiple of 8"},
      {"T = 16", "T = 104", 30, "at most 96"},
      {"T = 16", "H = 16", 30, "fixed at 64"},
      {"T = 16", "t = 16", 30, "did you mean 'T'?"},
      {"eps = 0.3", "eps = 1", 34, "at most 0.75"},
      {"./lib/add.cu", "../add.cu", 37, "copy it there"},
      {"\"lib\",", "\"../lib\",", 38, "absolute path"},
  }));
  CHECK_THROWS_WITH(edited(from, to),
                    StartsWith("p/problem.toml:" + std::to_string(line) + ": ") && Contains(words));
}

TEST_CASE("a problem needs an input and something to write") {
  CHECK_THROWS_WITH(parse_problem(folder_with("name = 'x'"), "p"), Contains("no input"));
  CHECK_THROWS_WITH(parse_problem(folder_with(replace_all(smallest, "true", "false")), "p"),
                    Contains("no output"));
}

TEST_CASE("missing and unusable files of a problem are refused") {
  const auto without = [](const std::string& name) {
    Files files = folder_with();
    files.erase(name);
    return parse_problem(files, "p");
  };
  CHECK_THROWS_WITH(without("problem.toml"), StartsWith("p/problem.toml is missing"));
  CHECK(without("reference.cu").baseline_is_truth());
  CHECK_THROWS_WITH(parse_problem({{"problem.toml", smallest}}, "p"),
                    StartsWith("p/reference.cu is missing"));
  CHECK_THROWS_WITH(without("baseline.cu"), Contains("baseline.cu, which is missing"));
  CHECK_THROWS_WITH(with_file("reference.cu", "\n"), Contains("is empty"));
  CHECK_THROWS_WITH(with_file("inputs.cpp", "// x"), Contains("names no input"));
  CHECK_THROWS_WITH(with_file("seeds/other.cpp", "//"), Contains("end in .cu"));
  CHECK_THROWS_WITH(with_file("../out.h", "//"), Contains("not a plain path"));
  CHECK_THROWS_WITH(with_file("big.h", std::string(2'000'000, ' ')), Contains("1 MiB"));

  const Files python{{"problem.toml", replace_all(smallest, "\"x\"", "\"in\"")},
                     {"reference.py", "#"}};
  CHECK_THROWS_WITH(parse_problem(python, "p"), Contains("Python keyword"));
}

TEST_CASE("a problem keeps its version through edits that change no result") {
  const Id version = parse_problem(folder_with(), "elsewhere").version;
  CHECK(edited("Adds in place.", "Other words.").version == version);
  CHECK(edited("[dims]", "# a remark\n[dims]").version == version);
  CHECK(edited("\n", "\r\n").version == version);
  CHECK(edited("T + 1", "T+1").version == version);
  CHECK(edited("\"f32\"", "\"float32\"").version == version);
  CHECK(edited("\"f32\"", "\"FP32\"").version == version);
  CHECK(edited("\"bf16\"", "\"BFloat16\"").version == version);
  CHECK(edited("ours", "theirs").version == version);
  CHECK(with_file("seeds/second.cu", "//").version == version);
  CHECK(with_file("attempt.cu", "//").version == version);
  CHECK(with_file("reference.cu", "\xEF\xBB\xBF// reference\r\n").version == version);
}

TEST_CASE("a problem gets a new version from edits that can change a result") {
  const Id version = parse_problem(folder_with(), "p").version;
  const std::vector<std::pair<std::string, std::string>> edits{
      {"inout = true", "inout = true\nstrides = [80, 1]"},
      {"inout = true", "inout = true\nalign = 16"},
      {"precision = \"bf16\"", "precision = \"fp16\""},
      {"factor = 2", "factor = 3"},
      {"declared", "fp64"},
      {"H = 64", "H = 66"},
      {"min = 3", "min = 9"},
      {"i32", "u32"},
      {"T + 1", "T + 2"},
      {"[0, 9]", "[0, 8]"},
      {"inout = true", ""},
      {"0.25, 0.75", "0, 1"},
      {"T = 16", "T = 24"},
      {"0.3", "0.4"},
      {"weight = 3", "weight = 4"},
      {"warm", "cold"},
      {"-DFAST", "-DSLOW"},
      {"cublas", "cudnn"}};
  for (const auto& [from, to] : edits) {
    CAPTURE(from);
    CHECK(edited(from, to).version != version);
  }
  for (const std::string name :
       {"reference.cu", "baseline.cu", "baseline.py", "lib/add.cu", "lib/detail/tile.h"}) {
    CAPTURE(name);
    CHECK(with_file(name, "changed").version != version);
  }
}

TEST_CASE("a problem's version is the same in every release") {
  CHECK(parse_problem(folder_with(), "p").version == "d3d38086a9844eff");
}

TEST_CASE("dims and ranges can follow the dims above them") {
  const auto with_dim = [](const std::string& dim) {
    return edited("H = 64", "H = 64\nU = " + dim);
  };
  const Problem problem = with_dim(R"({ min = "T / 2", max = "T + H" })");
  CHECK(problem.dims[2].min == 4);
  CHECK(problem.dims[2].max == 160);
  CHECK(problem.cases[0].dims.at("U") == 80);
  CHECK(problem.cases[1].dims.at("U") == 160);
  CHECK(problem.version != with_dim("{ min = 4, max = 160 }").version);
  CHECK_THROWS_WITH(with_dim(R"({ min = "T", max = 50 })"), Contains("at least 96 and at most 50"));
  CHECK_THROWS_WITH(with_dim(R"({ max = "HALF" })"), Contains("only the dims above it"));

  CHECK(with_dim("{ min = 0, max = 9 }").dims[2].min == 0);
  CHECK_THROWS_WITH(edited("min = 3", "min = 0"), Contains("at least 1 (at T = 0)"));

  const Tensor slots = edited("[0, 9]", R"([-1, "T - 1"])").inputs[1];
  CHECK(slots.range->high == 95);
  CHECK(slots.at_most == "T - 1");
  CHECK_THROWS_WITH(edited("[0, 9]", R"([9, "T"])"), Contains("9 to 8, which is backwards"));
}

TEST_CASE("only the rules that the judge enforces change the version") {
  const auto with_rules = [](const std::string& lines) {
    return edited("[baseline]", "[rules]\n" + lines + "\n[baseline]");
  };
  const Id plain = parse_problem(folder_with(), "p").version;
  CHECK(with_rules("notes = ['Be brief.']").version == plain);
  CHECK(with_rules("forbid = ['std::sort']").version != plain);
  CHECK(with_rules("deterministic = true").version != plain);
  CHECK(edited("flops", "deterministic = true\nflops").rules.deterministic);
  CHECK_THROWS_WITH(with_rules("forbid = ['no inline assembly']"),
                    Contains("sentences go in notes"));
}

}  // namespace
}  // namespace kevo
