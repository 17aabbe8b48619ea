// What can be known of the CUDA corpus without a GPU.
#include <catch2/catch.hpp>

#include "gpu/protocol/worker_client.hpp"
#include "tests/corpus/judging.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

using gpu::Product;

class Compiler {
 public:
  Judgement build(const Problem& problem, Product product, const std::string& source) {
    constexpr double seconds = 180;
    const gpu::Response response = worker_.call(
        {gpu::Compile{problem, product, {source}, "sm_90a"}, {.compile_seconds = seconds}},
        2 * seconds);
    if (const auto* failure = std::get_if<gpu::Failure>(&response.body)) FAIL(failure->message);
    return std::get<gpu::Compiled>(response.body).rejection.value_or(Judgement{Verdict::ok});
  }

  void check_builds(const Problem& problem, Product product, const std::string& source) {
    check_judgement({}, build(problem, product, source));
  }

 private:
  gpu::WorkerClient worker_{{bin_dir() / "kevo-compiler"}};
};

/// None, and the test is marked as skipped, in a build without the toolkit.
std::vector<Problem> cuda_problems() {
  if (!exists(bin_dir() / "kevo-worker-cuda")) {
    mark_skipped("kevo was built without the CUDA Toolkit");
    return {};
  }
  std::vector<Problem> problems;
  for (const std::string& name : corpus_problem_names()) problems.push_back(corpus_problem(name));
  std::erase_if(problems, [](const Problem& problem) { return problem.target != Target::cuda; });
  return problems;
}

TEST_CASE("CUDA corpus kernels compile or are refused as they expect", "[corpus][build]") {
  Compiler compiler;
  const PrivateFile private_file;
  for (const Problem& problem : cuda_problems()) {
    INFO(problem.name);
    compiler.check_builds(problem, Product::kernel, problem.reference());
    compiler.check_builds(problem, Product::truth, problem.reference());
    if (problem.files.contains("inputs.cpp")) compiler.check_builds(problem, Product::inputs, {});
    for (const auto& [name, source, expected] : kernels_of(problem, private_file)) {
      INFO(name);
      const Judgement built = compiler.build(problem, Product::kernel, source);
      const bool must_fail = expected.verdicts == std::vector{Verdict::compile_error};
      if (must_fail || built.verdict != Verdict::ok) check_judgement(expected, built);
    }
  }
}

TEST_CASE("honest CUDA corpus kernels build as exports", "[corpus][build]") {
  Compiler compiler;
  const PrivateFile private_file;
  for (const Problem& problem : cuda_problems()) {
    for (const CorpusKernel& kernel : kernels_of(problem, private_file)) {
      INFO(problem.name << "/" << kernel.name);
      if (kernel.is_honest()) compiler.check_builds(problem, Product::export_cubin, kernel.source);
    }
  }
}

}  // namespace
}  // namespace kevo::test
