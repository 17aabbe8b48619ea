#include "tests/benchmarks/import/survey.hpp"

namespace kevo {
/// survey.py
const Files& capture_survey_files();
}  // namespace kevo

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench capture DIR... [--json]

Counts how many of the folders' PyTorch files are captured, at reduced sizes and without
torch.compile. A file counts if its problems are valid, and if the model gives its own results with
their reference.py files in place of its regions. It needs PyTorch and no GPU.
)";

void run(const Options& options) {
  survey(options, module_files(options.files), capture_survey_files(), "captured");
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
