#include <catch2/catch.hpp>

#include "daemon/judging/evaluator.hpp"
#include "gpu/cuda/kernel_names.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

using gpu::Product;

void check_launchable(const gpu::Compiled& compiled) {
  CHECK_FALSE(gpu::tagged_kernels(compiled.binary.image).empty());
}

TEST_CASE("the built-in CUDA seeds compile for Ampere, Ada and Hopper, and as exports") {
  if (skip_without_toolkit()) return;
  const std::vector<Problem> problems = built_in_problems(Target::cuda);
  REQUIRE(problems.size() >= 5);
  for (const Problem& problem : problems) {
    INFO(problem.name);
    for (const std::string& seed : seeds_of(problem)) {
      for (const char* architecture : {"sm_80", "sm_89", "sm_90a"}) {
        check_launchable(must_compile(problem, Product::kernel, {seed}, architecture));
      }
      must_compile(problem, Product::export_probe, {seed});
    }
  }
}

TEST_CASE("the built-in CUDA references compile as declared, as the truth and for calibration") {
  if (skip_without_toolkit()) return;
  for (const Problem& problem : built_in_problems(Target::cuda)) {
    INFO(problem.name);
    if (problem.files.contains("inputs.cpp")) must_compile(problem, Product::inputs);
    if (!problem.has_reference()) continue;
    const gpu::Compiled declared = must_compile(problem, Product::kernel, {problem.reference()});
    const gpu::Compiled truth = must_compile(problem, Product::truth);
    check_launchable(declared);
    check_launchable(truth);
    CHECK(declared.code_hash != truth.code_hash);
    if (problem.name != "matmul" && problem.name != "gemv_int4") continue;  // the rest take long
    check_launchable(must_compile(problem, Product::single));
    check_launchable(must_compile(problem, Product::perturbed));
  }
}

TEST_CASE("the built-in CUDA baselines build where their libraries are installed") {
  if (skip_without_toolkit()) return;
  for (const Problem& problem : built_in_problems(Target::cuda)) {
    if (!problem.files.contains("baseline.cu")) continue;
    const gpu::Compiled built = compile(problem, Product::baseline);
    const std::string reason = built.rejection.value_or(Judgement{}).reason;
    INFO(problem.name << ": " << reason);
    const bool absent = std::ranges::any_of(problem.baseline.libraries, [&](const auto& library) {
      return reason.find("cannot find -l" + library) != std::string::npos ||
             reason.find(".h: No such file") != std::string::npos;
    });
    if (absent) {
      WARN("not built, for want of its library: the baseline of " << problem.name);
    } else {
      CHECK(built.binary.image.find("kevo_baseline") != std::string::npos);
    }
  }
}

TEST_CASE("the built-in CPU problems are fit, and their seeds are right") {
  Evaluator evaluator(Target::cpu, {.compile_seconds = 300, .run_seconds = 60}, bin_dir());
  const std::vector<Problem> problems = built_in_problems(Target::cpu);
  REQUIRE(problems.size() >= 3);
  for (const Problem& problem : problems) {
    INFO(problem.name);
    const Validation validation = evaluator.validate(problem);
    CHECK(validation.reference_ms > 0);
    CHECK(validation.baseline_ms > 0);
    REQUIRE_FALSE(seeds_of(problem).empty());
    for (const std::string& seed : seeds_of(problem)) {
      const Judgement judged = evaluator.measure(problem, evaluator.compile(problem, {seed}), {});
      const Judgement audited = evaluator.audit(problem, {seed});
      INFO(judged.reason << audited.reason);
      CHECK(name_of(audited.verdict) == "ok");
      CHECK(name_of(judged.verdict) == "ok");
      CHECK(judged.errors.size() >= 2);
      CHECK(judged.measurement.value_or(Measurement{}).time_ms > 0);
    }
  }
}

}  // namespace
}  // namespace kevo::test
