#include <mutex>

#include "daemon/bench/bench_program.hpp"
#include "tests/benchmarks/real_kernels.hpp"
#include "util/error.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench knobs PROBLEM > FILE.csv

Judges the problem's seed at every setting of its knobs, and prints the times in the form that
`kevo bench tuner` replays.
)";

void run(const Options& options) {
  if (options.files.size() != 1 || options.json) throw Error(std::string(usage));
  const Problem problem = load_problem(options.files.front());
  const std::vector<Candidate> variants = seed_variants(problem);
  Evaluator evaluator = evaluator_for(problem);
  const Environment environment = evaluator.environment();

  std::mutex mutex;
  double best_ms = 0;
  std::vector<std::string> times(variants.size());
  keep_busy(evaluator, variants.size(), [&](std::size_t i) {
    std::unique_lock lock(mutex);
    const double to_beat = best_ms;
    lock.unlock();
    const Judgement judgement = judge(evaluator, problem, variants[i], to_beat);
    if (!judgement.measurement) return;
    const double ms = judgement.measurement->time_ms;
    lock.lock();
    times[i] = fmt::format("{:.5g}", ms);
    if (best_ms == 0 || ms < best_ms) best_ms = ms;
  });

  fmt::print("# kevo bench knobs {}: {} ({}), {}\n", problem.name, environment.device,
             environment.architecture, environment.compiler);
  const std::vector<Knob> knobs = parse_knobs(variants.front().source);
  for (const Knob& knob : knobs) fmt::print("{},", knob.name);
  fmt::print("time_ms\n");
  for (std::size_t i = 0; i < variants.size(); ++i) {
    for (const Knob& knob : knobs) fmt::print("{},", variants[i].knobs.at(knob.name));
    fmt::print("{}\n", times[i]);
  }
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
