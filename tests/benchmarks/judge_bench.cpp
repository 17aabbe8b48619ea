#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/real_kernels.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench judge [PROBLEM...] [--json]

Times the judge from source to a timed verdict, on distinct knob settings of each problem's seed,
with nothing cached but the truths: one at a time, many at once, and with one in ten crashing.
Then the same for new sources, which meet every family.
Every kernel is timed at a contender's length. The default problems are softmax and layernorm.
)";
constexpr std::size_t one_at_a_time = 11;
constexpr std::size_t many = 40;

Candidate crashing_kernel(Target target) {
  if (target == Target::cpu) return {"void run(Args) { *reinterpret_cast<volatile int*>(8) = 1; }"};
  return {R"(__global__ void crash() { *reinterpret_cast<volatile int*>(8) = 1; }
             __host__ __device__ void plan(Plan& p, Args) { LAUNCH(p, crash, {}); })"};
}

void expect(const Judgement& judgement, Verdict verdict) {
  if (judgement.verdict == verdict) return;
  throw Error(fmt::format("expected {} but got {}: {}", name_of(verdict),
                          name_of(judgement.verdict), judgement.reason));
}

Json latencies(Evaluator& evaluator, const Problem& problem, const std::vector<Candidate>& kernels,
               bool every_family) {
  std::map<std::string, std::vector<double>> stages;
  for (std::size_t i = 0; i < one_at_a_time; ++i) {
    const auto start = Clock::now();
    const Judgement judgement =
        evaluator.measure(problem, evaluator.compile(problem, kernels[i * many / one_at_a_time]),
                          {.every_family = every_family});
    stages["total"].push_back(ms_since(start));
    expect(judgement, Verdict::ok);
    for (const auto& [stage, ms] : judgement.stage_ms) stages[stage].push_back(ms);
  }
  Json medians;
  for (const auto& [stage, times] : stages) medians[stage] = quantile(times, 0.5);
  return medians;
}

double verdicts_a_second(Evaluator& evaluator, const Problem& problem,
                         const std::vector<Candidate>& kernels, bool with_crashes) {
  const auto start = Clock::now();
  keep_busy(evaluator, many, [&](std::size_t i) {
    const bool crashes = with_crashes && i % 10 == 4;
    expect(judge(evaluator, problem, crashes ? crashing_kernel(problem.target) : kernels[i]),
           crashes ? Verdict::crash : Verdict::ok);
  });
  return 1e3 * many / ms_since(start);
}

Json measure(const std::string& name) {
  const Problem problem = load_problem(name);
  const std::vector<Candidate> kernels = seed_variants(problem);
  if (kernels.size() < many) {
    throw Error(fmt::format("the seed of {} needs at least {} knob settings", name, many));
  }
  Evaluator evaluator = evaluator_for(problem);
  return {
      {"problem", problem.name},
      {"device", evaluator.environment().device},
      {"median_ms", latencies(evaluator, problem, kernels, false)},
      {"new_source_median_ms", latencies(evaluator, problem, kernels, true)},
      {"verdicts_per_second", verdicts_a_second(evaluator, problem, kernels, false)},
      {"verdicts_per_second_with_crashes", verdicts_a_second(evaluator, problem, kernels, true)}};
}

void run(const Options& options) {
  Json rows = Json::array();
  const std::vector<std::string> usual{"softmax", "layernorm"};
  for (const std::string& name : options.files.empty() ? usual : options.files) {
    rows.push_back(measure(name));
  }
  if (options.json) return fmt::print("{}\n", to_text(rows, 2));
  for (const Json& row : rows) {
    const auto ms = [&](const char* stage) { return row["median_ms"][stage].get<double>(); };
    fmt::print(
        "{} on {}\n  source to verdict: {:.0f} ms (compile {:.0f}, verify {:.0f}, time {:.0f})\n"
        "  the same with every family: {:.0f} ms\n"
        "  verdicts a second: {:.1f}, and {:.1f} with one in ten crashing\n",
        row["problem"].get<std::string>(), row["device"].get<std::string>(), ms("total"),
        ms("compile"), ms("verify"), ms("time"), row["new_source_median_ms"]["total"].get<double>(),
        row["verdicts_per_second"].get<double>(),
        row["verdicts_per_second_with_crashes"].get<double>());
  }
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
