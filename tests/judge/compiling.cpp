#include "tests/judge/compiling.hpp"

#include <catch2/catch.hpp>

#include "gpu/protocol/worker_client.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {

gpu::WorkerLimits patient_limits() {
  return {.compile_seconds = 300, .run_seconds = 60};
}

bool skip_without_toolkit() {
  const bool missing = std::string_view(KEVO_NVCC).empty();
  if (missing) mark_skipped("kevo was built without the CUDA Toolkit");
  return missing;
}

gpu::Compiled compile(const Problem& problem, gpu::Product product, const Candidate& candidate,
                      const std::string& architecture) {
  gpu::WorkerClient compiler({bin_dir() / "kevo-compiler"});
  const gpu::Response response = compiler.call(
      {gpu::Compile{problem, product, candidate, architecture}, patient_limits()}, 900);
  if (const auto* failure = std::get_if<gpu::Failure>(&response.body)) FAIL(failure->message);
  return std::get<gpu::Compiled>(response.body);
}

gpu::Compiled must_compile(const Problem& problem, gpu::Product product, const Candidate& candidate,
                           const std::string& architecture) {
  gpu::Compiled compiled = compile(problem, product, candidate, architecture);
  INFO(problem.name << ", " << name_of(product) << ", " << architecture);
  INFO(compiled.rejection.value_or(Judgement{}).reason);
  REQUIRE_FALSE(compiled.rejection.has_value());
  REQUIRE(compiled.binary.image.starts_with("\177ELF"));
  return compiled;
}

std::string compile_error(const Problem& problem, const std::string& source) {
  const Judgement judgement =
      compile(problem, gpu::Product::kernel, {source}).rejection.value_or(Judgement{Verdict::ok});
  INFO(source);
  REQUIRE(name_of(judgement.verdict) == "compile_error");
  return judgement.feedback;
}

}  // namespace kevo::test
