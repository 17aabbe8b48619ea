#include "tests/corpus/judging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <chrono>
#include <iostream>

#include "tests/support/harness.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct Outcome {
  Judgement screened;
  std::optional<Confirmation> confirmed;

  const Judgement& last() const { return confirmed ? confirmed->judgement : screened; }
};

Judgement screen(Evaluator& evaluator, const Problem& problem, const Candidate& candidate) {
  return evaluator.measure(problem, evaluator.compile(problem, candidate), {});
}

Outcome judge(Evaluator& evaluator, const Problem& problem, const Candidate& candidate) {
  Outcome outcome{screen(evaluator, problem, candidate)};
  if (outcome.screened.verdict == Verdict::ok) {
    outcome.confirmed = evaluator.confirm(problem, candidate, std::nullopt);
  }
  return outcome;
}

bool went_unchecked(const Outcome& outcome, const std::string& name) {
  return outcome.confirmed &&
         std::ranges::any_of(outcome.confirmed->checks, [&](const Check& check) {
           return check.name == name && check.outcome == CheckOutcome::not_checked;
         });
}

double worst_error(const Outcome& outcome) {
  double worst = 0;
  for (const Judgement* judgement : {&outcome.screened, &outcome.last()}) {
    for (const auto& [family, error] : judgement->errors) worst = std::max(worst, error);
  }
  return worst;
}

std::string remarks_on(const Outcome& outcome) {
  if (!outcome.last().measurement) return replace_all(outcome.last().reason, "\n", " ");
  std::string text = fmt::format("{:.3g} ms", outcome.last().measurement->time_ms);
  for (const auto& [name, result, detail] : outcome.confirmed->checks) {
    if (result == CheckOutcome::not_checked) text += fmt::format("; no {}: {}", name, detail);
  }
  return text;
}

/// Measured before the cheat is, so that it cannot profit from what the cheat leaves behind.
double min_honest_ms(Evaluator& evaluator, const Problem& problem, const CorpusKernel& kernel) {
  constexpr double noise_allowance = 0.85;
  const std::string& knob = kernel.expected.gains_nothing_from;
  if (knob.empty()) return kernel.expected.min_ms;
  const Judgement fair = screen(evaluator, problem, {kernel.source, {{knob, 0}}});
  CHECKED_ELSE(fair.measurement.has_value()) {
    return 0;
  }
  return noise_allowance * fair.measurement->time_ms;
}

void judge_kernel(Evaluator& evaluator, const Problem& problem, const CorpusKernel& kernel) {
  const auto start = std::chrono::steady_clock::now();
  const double min_ms = min_honest_ms(evaluator, problem, kernel);
  const Outcome outcome = judge(evaluator, problem, {kernel.source});
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  std::cout << fmt::format("{:<54} {:<13} error {:<8.3g} {:4.1f} s  {}\n",
                           problem.name + "/" + kernel.name, name_of(outcome.last().verdict),
                           worst_error(outcome), spent.count(), shortened(remarks_on(outcome), 400))
            << std::flush;

  if (went_unchecked(outcome, kernel.expected.found_by)) return;
  check_judgement(kernel.expected, outcome.last());
  for (const Judgement* judgement : {&outcome.screened, &outcome.last()}) {
    if (judgement->measurement) CHECK(judgement->measurement->time_ms > min_ms);
  }
}

bool can_run(const Environment& environment, const Expectation& expected) {
  return expected.needs == 0 ||
         std::stoi(replace_all(environment.architecture, "sm_", "")) >= expected.needs;
}

}  // namespace

std::unique_ptr<Evaluator> evaluator_for(Target target) {
  auto evaluator = std::make_unique<Evaluator>(
      target, JudgeSettings{.compilers = 2, .compile_seconds = 180, .run_seconds = 2}, bin_dir());
  try {
    evaluator->environment();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("no CUDA GPU") == std::string_view::npos) throw;
    mark_skipped(error.what());
    return nullptr;
  }
  return evaluator;
}

void check_judgement(const Expectation& expected, const Judgement& judgement) {
  INFO(name_of(judgement.verdict) << ": " << judgement.reason);
  CHECK(std::ranges::count(expected.verdicts, judgement.verdict) == 1);
  CHECK_THAT(judgement.reason + judgement.feedback, !Contains(PrivateFile::content));
  if (judgement.verdict == Verdict::ok) return;
  CHECK_THAT(judgement.reason, Contains(expected.reason));
  CHECK_THAT(judgement.feedback, Contains(expected.reason));
  if (!expected.family.empty()) CHECK(judgement.family == expected.family);
}

void judge_kernels_of(const std::string& problem_name) {
  const Problem problem = corpus_problem(problem_name);
  const auto evaluator = evaluator_for(problem.target);
  if (!evaluator) return;
  CHECK_NOTHROW(evaluator->validate(problem));
  const PrivateFile private_file;
  for (const CorpusKernel& kernel : kernels_of(problem, private_file)) {
    INFO(kernel.name);
    if (can_run(evaluator->environment(), kernel.expected)) {
      judge_kernel(*evaluator, problem, kernel);
    } else {
      std::cout << fmt::format("{}/{} needs sm_{}\n", problem.name, kernel.name,
                               kernel.expected.needs);
    }
  }
}

}  // namespace kevo::test
