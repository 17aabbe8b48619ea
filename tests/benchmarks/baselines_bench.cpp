#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/real_kernels.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench baselines PROBLEM... [--json]

Judges each problem's baseline on every family, as if it were a kernel, to see whether the judge
rejects honest results. A built-in problem's baseline.py runs under torch.compile. A folder's runs
as its problem.toml says: tests/benchmarks/problems has two for cuDNN's attention.
)";

void run(const Options& options) {
  if (options.files.empty()) throw Error("name a problem, such as softmax");
  Json rows = Json::array();
  for (const std::string& name : options.files) {
    Problem problem = load_problem(name);
    if (problem.name == name) problem.baseline.compile = problem.files.contains("baseline.py");
    const Judgement judgement = evaluator_for(problem).audit_baseline(problem);
    rows.push_back({{"problem", problem.name}, {"judgement", judgement}});
    if (options.json) continue;
    const auto worst = std::ranges::max_element(judgement.errors, {},
                                                [](const auto& entry) { return entry.second; });
    fmt::print("{}: {}", problem.name, name_of(judgement.verdict));
    if (worst != judgement.errors.end()) {
      fmt::print("; at most {:.2g} times the allowed error, on {}", worst->second, worst->first);
    }
    fmt::print("\n{}", judgement.reason);
    std::fflush(stdout);
  }
  if (options.json) fmt::print("{}\n", to_text(rows, 2));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
