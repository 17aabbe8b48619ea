#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/real_kernels.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench confirm [PROBLEM...] [--json]

Confirms each problem's first seed with no champion to beat, and gives the time of each stage.
The default problems are softmax and layernorm.
)";

Json confirm_seed(const std::string& name) {
  const Problem problem = load_problem(name);
  const Candidate seed = first_seed(problem);
  Evaluator evaluator = evaluator_for(problem);
  const std::string device = evaluator.environment().device;
  judge(evaluator, problem, seed);  // as in a search, this has compiled the problem's own sources
  const auto start = Clock::now();
  const Confirmation result = evaluator.confirm(problem, seed, std::nullopt);
  return {{"problem", problem.name},
          {"device", device},
          {"total_ms", ms_since(start)},
          {"confirmation", result}};
}

void print(const Json& row) {
  const auto result = row["confirmation"].get<Confirmation>();
  fmt::print("{} on {}: {} in {:.1f} s\n", row["problem"].get<std::string>(),
             row["device"].get<std::string>(), name_of(result.judgement.verdict),
             row["total_ms"].get<double>() / 1e3);
  if (!result.judgement.reason.empty()) fmt::print("  {}\n", result.judgement.reason);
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
    rows.push_back(confirm_seed(name));
    if (!options.json) print(rows.back());
  }
  if (options.json) fmt::print("{}\n", to_text(rows, 2));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
