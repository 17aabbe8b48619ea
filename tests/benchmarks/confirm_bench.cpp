#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "store/bundle/bundle.hpp"
#include "tests/benchmarks/real_kernels.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench confirm [PROBLEM...] [--seeds N] [--json]

Confirms each problem's shipped champion, or else its first seed, and gives the time of each stage.
It does so N times with new inputs, or else once. The default problems are softmax and layernorm.
)";

Candidate kernel_of(const Problem& problem) {
  const auto bundle = share_folder() / "champions" / (problem.name + bundle_extension);
  return exists(bundle) ? read_champion(bundle).kernel.candidate : first_seed(problem);
}

Json confirm(Evaluator& evaluator, const Problem& problem) {
  const auto start = Clock::now();
  const Confirmation result = evaluator.confirm(problem, kernel_of(problem), std::nullopt);
  return {{"problem", problem.name},
          {"device", evaluator.environment().device},
          {"total_ms", ms_since(start)},
          {"confirmation", result}};
}

void print(const Json& row) {
  const auto result = row["confirmation"].get<Confirmation>();
  fmt::print("{} on {}: {} in {:.1f} s\n", row["problem"].get<std::string>(),
             row["device"].get<std::string>(), name_of(result.judgement.verdict),
             row["total_ms"].get<double>() / 1e3);
  if (!result.judgement.reason.empty()) fmt::print("  {}\n", result.judgement.reason);
  fmt::print("  the kernel takes {:.4f} ms\n", result.time_ms.value);
  for (const auto& [stage, ms] : result.judgement.stage_ms) {
    fmt::print("  {:<18} {:6.2f} s\n", stage, ms / 1e3);
  }
  for (const auto& [check, outcome, detail] : result.checks) {
    if (outcome == CheckOutcome::not_checked) fmt::print("  no {}: {}\n", check, detail);
  }
}

void run(const Options& options) {
  Json rows = Json::array();
  const std::vector<std::string> usual{"softmax", "layernorm"};
  for (const std::string& name : options.files.empty() ? usual : options.files) {
    const Problem problem = load_problem(name);
    Evaluator evaluator = evaluator_for(problem);
    // As in a search, this compiles the problem's own sources first.
    judge(evaluator, problem, kernel_of(problem));
    for (int i = 0; i < options.seeds; ++i) {
      rows.push_back(confirm(evaluator, problem));
      if (!options.json) print(rows.back());
      std::fflush(stdout);
    }
  }
  if (options.json) fmt::print("{}\n", to_text(rows, 2));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run,
                                  {.seeds = 1});
}
