#include "tests/benchmarks/import/survey.hpp"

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

void run(const Options& options) {
  std::vector<std::string> files = benchmark_files(options.files);
  if (files.empty()) files = module_files(options.files);
  survey(options, files, survey_files(), "imported");
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
