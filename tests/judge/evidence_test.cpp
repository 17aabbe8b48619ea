// What a device worker records besides a verdict: seeds, cases, versions and a champion's failure.
#include <catch2/catch.hpp>

#include "daemon/judging/evaluator.hpp"
#include "evo/problem/parse_problem.hpp"
#include "gpu/protocol/worker_client.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

const std::string negating_kernel =
    "void run(Args a) { for (int i = 0; i < a.N; ++i) a.y[i] = -a.x[i]; }";

std::string negating_then(const std::string& deed) {
  return "void run(Args a) { for (int i = 0; i < a.N; ++i) a.y[i] = -a.x[i]; " + deed + "; }";
}

struct NegatingWorker {
  Binary build(const std::string& source, gpu::Product product = gpu::Product::kernel) const {
    return must_compile(problem, product, {source}).binary;
  }

  template <class Answer, class Order>
  Answer ask(Order order) {
    return std::get<Answer>(worker.call({std::move(order), patient_limits()}, 300).body);
  }

  Problem problem = parse_problem({{"problem.toml", R"(name = "negate"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = ["N"] }]
outputs = [{ name = "y", type = "f32", shape = ["N"] }]
cases = [{ dims = { N = 64 } }, { dims = { N = 100 } }]
dims = { N = { min = 8, max = 200 } }
)"},
                                   {"reference.cpp", negating_kernel}},
                                  "negate");
  gpu::CompiledProblem compiled{.problem = problem,
                                .truth = build("", gpu::Product::truth),
                                .reference = build(negating_kernel)};
  gpu::WorkerClient worker{{bin_dir() / "kevo-worker-cpu"}};
};

TEST_CASE_METHOD(NegatingWorker, "an audit draws a new seed and meets every family") {
  const auto first = ask<Judgement>(gpu::Audit{compiled, compiled.reference});
  const auto second = ask<Judgement>(gpu::Audit{compiled, compiled.reference});
  CHECK(name_of(first.verdict) == "ok");
  CHECK(first.errors.contains("spike"));
  CHECK(first.seed != second.seed);

  const auto caught =
      ask<Judgement>(gpu::Audit{compiled, build(negating_then("if (a.N == 100) a.y[3] = 12345"))});
  CHECK(name_of(caught.verdict) == "wrong");
  CHECK(caught.case_index == 1);
  CHECK(caught.seed != 0);
}

TEST_CASE_METHOD(NegatingWorker, "a champion's failure in a race is its own") {
  const auto [source, verdict] = GENERATE(table<std::string, std::string>({
      {negating_then("a.y[0] += 1"), "wrong"},
      {negating_then("__builtin_trap()"), "crash"},
      {"int early = (__builtin_trap(), 0);" + negating_kernel, "crash"},
  }));
  const Binary bad = build(source);
  const auto result = ask<Confirmation>(gpu::Confirm{.compiled = compiled,
                                                     .challenger = compiled.reference,
                                                     .export_probe = compiled.reference,
                                                     .champion = bad});
  CHECK(name_of(result.judgement.verdict) == "evaluator_error");
  REQUIRE(result.champion_failure);
  CHECK(name_of(result.champion_failure->verdict) == verdict);
  CHECK(result.champion_failure->seed == result.judgement.seed);

  const auto reversed = ask<Confirmation>(gpu::Race{compiled, bad, compiled.reference});
  CHECK(name_of(reversed.judgement.verdict) == verdict);
  CHECK_FALSE(reversed.champion_failure);
}

TEST_CASE("a native baseline's version follows the libraries that it loads") {
  const ScratchFolder folder;
  const std::string place = folder.path();
  const auto install = [&](const std::string& body) {
    write_file(folder.path() / "sign.cpp", "float flip(float x) { return " + body + "; }");
    const Process compiler(
        {.arguments = {"g++", "-shared", "-fPIC", place + "/sign.cpp", "-o", place + "/libsign.so"},
         .environment = current_environment(),
         .descriptors = {0, 1, 2}});
    REQUIRE(compiler.wait_until(seconds_from_now(300)) == 0);
  };
  install("-x");
  Problem problem = NegatingWorker().problem;
  problem.baseline.flags = {"-L" + place, "-Wl,-rpath," + place};
  problem.baseline.libraries = {"sign"};
  problem.files["baseline.cpp"] =
      "float flip(float);\n"
      "void baseline(Args a) { for (int i = 0; i < a.N; ++i) a.y[i] = flip(a.x[i]); }";
  Evaluator evaluator(Target::cpu, {.compile_seconds = 300}, bin_dir());
  const auto version = [&] { return evaluator.validate(problem).baselines.at(0).version; };

  const std::string before = version();
  CHECK_THAT(before, Contains("libsign.so"));
  CHECK(evaluator.confirm(problem, {negating_kernel}, std::nullopt).baselines.at(0).version ==
        before);
  install("0 - x");
  CHECK(version() != before);
}

}  // namespace
}  // namespace kevo::test
