// What takes more than one judgement to show.
#include <catch2/catch.hpp>

#include "tests/corpus/judging.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

TEST_CASE("a new source meets every family, and the model is told which", "[corpus][cpu]") {
  const Problem problem = corpus_problem("cpu_softmax");
  const auto evaluator = evaluator_for(Target::cpu);
  const Build build =
      evaluator->compile(problem, {problem.files.at("wrong/maximum_from_zero.cpp")});
  CHECK(evaluator->measure(problem, build, {}).verdict == Verdict::ok);
  for (const MeasureOptions& options :
       {MeasureOptions{.every_family = true}, {.extra_families = {"far_negative"}}}) {
    const Judgement judgement = evaluator->measure(problem, build, options);
    CHECK(judgement.verdict == Verdict::wrong);
    CHECK_THAT(judgement.feedback, Contains("x near -1000") && Contains("expected"));
    CHECK_THAT(judgement.feedback, Contains("the baseline, the plain reference, passes, with"));
  }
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
