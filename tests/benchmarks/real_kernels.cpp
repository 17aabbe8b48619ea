#include "tests/benchmarks/real_kernels.hpp"

#include <atomic>
#include <future>

#include "daemon/bench/bench_program.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "util/error.hpp"

namespace kevo::bench {

Problem load_problem(const std::string& name) {
  const std::filesystem::path built_in = share_folder() / "problems" / name;
  const std::filesystem::path folder = exists(built_in) ? built_in : std::filesystem::path(name);
  return parse_problem(read_problem_folder(folder), folder.string());
}

Evaluator evaluator_for(const Problem& problem) {
  static const ScratchFolder cache;  // so that a second run compiles as much as the first
  setenv("KEVO_COMPILE_CACHE", cache.path().c_str(), 1);
  JudgeSettings settings;
  if (const char* python = std::getenv("KEVO_PYTHON")) settings.python = python;
  return {problem.target, settings, std::filesystem::read_symlink("/proc/self/exe").parent_path()};
}

Candidate first_seed(const Problem& problem) {
  const auto seed = problem.files.lower_bound("seeds/");
  if (seed == problem.files.end() || !seed->first.starts_with("seeds/")) {
    throw Error(problem.name + " has no kernel in seeds/");
  }
  return {.source = seed->second};
}

std::vector<Candidate> seed_variants(const Problem& problem) {
  std::vector<Candidate> variants{first_seed(problem)};
  for (const Knob& knob : parse_knobs(first_seed(problem).source)) {
    std::vector<Candidate> longer;
    for (const Candidate& shorter : variants) {
      for (const std::int64_t value : knob.values) {
        longer.emplace_back(shorter).knobs[knob.name] = value;
      }
    }
    variants = std::move(longer);
  }
  return variants;
}

Judgement judge(Evaluator& evaluator, const Problem& problem, const Candidate& candidate,
                double best_ms) {
  Judgement judgement =
      evaluator.measure(problem, evaluator.compile(problem, candidate), {.best_ms = best_ms});
  if (judgement.verdict == Verdict::evaluator_error) throw Error(judgement.reason);
  return judgement;
}

void keep_busy(const Evaluator& evaluator, std::size_t count,
               const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads(evaluator.concurrency());
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace kevo::bench
