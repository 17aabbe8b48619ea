#include <nlohmann/json.hpp>

#include "cli/importer/importer.hpp"
#include "daemon/bench/bench_program.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "tests/benchmarks/import/module_files.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo {
/// survey.py
const Files& survey_files();
}  // namespace kevo

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench import DIR... [--json]

Counts how many of the folders' PyTorch files import, and gives the reason for each that does not.
A file counts if its folder, at the file's own sizes, is a valid problem, and if its reference.py
equals the module's own forward, in float64 and at small sizes. It needs PyTorch and no GPU.

If the folders hold definitions of SOL-ExecBench or FlashInfer Trace, or GPU MODE tasks, it counts
those instead. One counts if its folder, with all its workloads, is a valid problem.
)";

/// Empty if it imports.
std::string refusal_of(const Json& outcome) try {
  if (outcome.contains("reason")) return outcome["reason"];
  parse_problem(read_problem_folder(outcome["folder"].get<std::string>()), "");
  return "";
} catch (const Error& error) {
  return error.what();
}

void run(const Options& options) {
  std::vector<std::string> files = benchmark_files(options.files);
  if (files.empty()) files = module_files(options.files);
  const ScratchFolder scratch;
  const Json outcomes = cli::run_importer(
      "survey", {{"files", files}, {"folder", scratch.path().string()}}, survey_files());
  std::map<std::string, std::string> refused;
  for (const std::string& file : files) {
    if (const auto reason = refusal_of(outcomes.at(file)); !reason.empty()) refused[file] = reason;
  }
  const std::size_t imported = files.size() - refused.size();
  if (options.json) {
    const Json result{{"files", files.size()}, {"imported", imported}, {"refused", refused}};
    fmt::print("{}\n", to_text(result, 2));
    return;
  }
  fmt::print("{} of {} files import\n", imported, files.size());
  for (const auto& [file, reason] : refused) fmt::print("{}: {}\n", file, reason);
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
