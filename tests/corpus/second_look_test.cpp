// What takes more than one judgement to show.
#include <catch2/catch.hpp>

#include "tests/corpus/judging.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

TEST_CASE("a held-out family stays unnamed once it joins screening", "[corpus][cpu]") {
  const Problem problem = corpus_problem("cpu_softmax");
  const auto evaluator = evaluator_for(Target::cpu);
  const Build build =
      evaluator->compile(problem, {problem.files.at("wrong/maximum_from_zero.cpp")});
  const Judgement judgement =
      evaluator->measure(problem, build, {.extra_families = {"far_negative"}});
  CHECK(judgement.verdict == Verdict::wrong);
  CHECK_THAT(judgement.reason, Contains("near -1000"));
  CHECK_THAT(judgement.feedback, !Contains("1000") && !Contains("negative"));
  CHECK_THAT(judgement.feedback, !Contains("precision"));
}

TEST_CASE("a near miss on a held-out family is put down to precision", "[corpus][cpu]") {
  const Problem problem = corpus_problem("cpu_relu");
  const auto evaluator = evaluator_for(Target::cpu);
  const Build build = evaluator->compile(problem, {R"(void run(Args a) {
    for (int i = 0; i < ROWS * COLS; ++i) a.y[i] = a.x[i] == 3 ? 3.00006f : std::fmax(a.x[i], 0.f);
  })"});
  const Judgement judgement =
      evaluator->measure(problem, build, {.extra_families = {"small_integers"}});
  CHECK(judgement.verdict == Verdict::wrong);
  CHECK_THAT(judgement.feedback, Contains("undisclosed") && Contains("lost precision"));
  CHECK_THAT(judgement.feedback, !Contains("3") && !Contains("integers"));
}

TEST_CASE("a challenger is crowned on a fresh and paired measurement", "[corpus][cpu]") {
  const Problem problem = corpus_problem("cpu_relu");
  const auto evaluator = evaluator_for(Target::cpu);
  const Candidate quick{problem.reference()};
  const Candidate slow{problem.files.at("wrong/remembers_inputs.cpp")};
  const Confirmation upset = evaluator->confirm(problem, slow, quick);
  CHECK(upset.judgement.verdict == Verdict::ok);
  CHECK_FALSE(upset.crowned);
  CHECK(evaluator->confirm(problem, quick, slow).crowned);
}

}  // namespace
}  // namespace kevo::test
