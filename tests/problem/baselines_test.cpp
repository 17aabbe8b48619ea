// [[baselines]], and the built-in problems that list some.
#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/problem/used_files.hpp"
#include "evo/prompts/prompt_writer.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using Catch::Contains;

constexpr const char* without_rivals = R"(name = "negate"
dims = { N = { max = 8 } }
inputs = [{ name = "x", type = "f32", shape = ["N"], inout = true }]
cases = [{ dims = { N = 4 } }, { dims = { N = 8 } }]
)";

constexpr const char* two_rivals = R"([[baselines]]
name = "Library"
file = "library.py"
function = "planned"
mode = "setup"
cases = [2]
architectures = ["sm_90"]
[[baselines]]
name = "Native"
file = "rivals/native.cu"
libraries = ["m"]
)";

Problem listing(const std::string& rivals, const Files& changes = {}) {
  Files files = changes;
  files.insert({{"problem.toml", without_rivals + rivals},
                {"reference.cu", "// reference"},
                {"baseline.py", "# eager"}});
  if (contains(rivals, "baselines")) {
    files.insert({{"library.py", "# library"},
                  {"rivals/native.cu", "#include \"native.h\""},
                  {"rivals/native.h", ""}});
  }
  return parse_problem(files, "p");
}

TEST_CASE("listed baselines have versions of their own, and leave the problem's alone") {
  const Problem problem = listing(two_rivals);
  const BaselineSettings& library = problem.baselines.at(0);
  CHECK(library.function == "planned");
  CHECK(library.mode == BaselineMode::setup);
  CHECK(library.cases == std::vector{1});
  CHECK(library.runs_on("sm_90a"));
  CHECK_FALSE(library.runs_on("sm_80"));
  CHECK(used_files(problem) == problem.files);
  CHECK(problem.version == listing("").version);

  for (const auto& [file, index] : {std::pair("library.py", 0), {"rivals/native.h", 1}}) {
    const Problem changed = listing(two_rivals, {{file, "changed"}});
    CHECK(changed.version == problem.version);
    CHECK(changed.baselines.at(index).digest != problem.baselines.at(index).digest);
    CHECK(changed.baselines.at(1 - index).digest == problem.baselines.at(1 - index).digest);
  }
  // The main baseline takes part in verdicts, and so does whatever it imports.
  const std::string imports = "from library import planned";
  CHECK(listing(two_rivals, {{"baseline.py", imports}}).version !=
        listing(two_rivals, {{"baseline.py", imports}, {"library.py", "changed"}}).version);
}

TEST_CASE("max-autotune is raced by default on a GPU, unless compiling is turned off") {
  CHECK(listing("").races_max_autotune());
  CHECK_FALSE(listing("[baseline]\ncompile = false").races_max_autotune());
  const Problem without = listing("[baseline]\nmax_autotune = false");
  CHECK_FALSE(without.races_max_autotune());
  CHECK(without.version == listing("").version);
  CHECK_FALSE(Problem{.target = Target::cpu}.races_max_autotune());
}

TEST_CASE("a mistake in a listed baseline is refused with its line") {
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {"library.py", "gone.py", ":7: 'gone.py' is not a file"},
      {"library.py", "rivals/native.h", ":7: 'rivals/native.h' must end in .py or .cu"},
      {"\"setup\"", "\"fast\"", "max-autotune"},
      {"[2]", "[3]", ":10: "},
      {"[2]", "[]", ":10: cases is empty"},
      {"sm_90", "H100", ":11: 'H100' is not an architecture"},
      {"Native", "Library", ":13: two baselines are called 'Library'"},
      {"name = \"Native\"", "", "name"},
      {"function = \"planned\"", "flags = []", ":8: flags is for a baseline in C++"},
      {"libraries = [\"m\"]", "mode = \"eager\"", ":15: mode is for a baseline in Python"},
      {two_rivals, "[baselines]\nname = \"A\"", "with two brackets"},
  }));
  CHECK_THROWS_WITH(listing(replace_all(two_rivals, from, to)), Contains(message));
}

Problem shipped_problem(const std::string& name) {
  return parse_problem(read_problem_folder(test::source_dir() / "etc/problems" / name), name);
}

TEST_CASE("the problems that list baselines have the versions of their shipped champions") {
  for (const std::string name : {"attention_fp16", "conv_relu_pool", "cross_entropy",
                                 "gemm_bias_gelu", "rmsnorm_residual", "softmax"}) {
    CAPTURE(name);
    const Problem problem = shipped_problem(name);
    CHECK_FALSE(problem.baselines.empty());
    CHECK(contains(read_file(test::source_dir() / "etc/champions" / (name + ".kevo")),
                   problem.version));
  }
}

TEST_CASE("each problem of the suite has rivals and three cases, and its prompt shows no rival") {
  const PromptWriter writer(read_text_folder(test::source_dir() / "etc/prompts"));
  for (const std::string name :
       {"gqa_prefill", "paged_decode", "mla_decode", "fp8_gemm", "moe_layer", "int4_gemm",
        "linear_cross_entropy", "gated_linear_attention", "top_k_top_p"}) {
    CAPTURE(name);
    const Problem problem = shipped_problem(name);
    CHECK(problem.cases.size() >= 3);
    CHECK(problem.tolerance_factor == 1);
    CHECK((problem.files.contains("baseline.py") || !problem.baselines.empty()));
    CHECK(used_files(problem) == problem.files);
    ProblemInfo info{.problem = problem};
    info.validation.environment.architecture = "sm_90a";
    const std::string prompt = writer.write(PromptKind::code, info, PromptInputs(), 100'000).stable;
    CHECK_THAT(prompt, Contains(std::string(trim(problem.files.at("reference.py")))));
    CHECK_THAT(prompt, !Contains("def baseline") && !Contains("import flashinfer"));
  }
}

}  // namespace
}  // namespace kevo
