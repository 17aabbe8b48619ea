#include <nlohmann/json.hpp>

#include "cli/importer/importer.hpp"
#include "daemon/bench/bench_program.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "gpu/cpu/cpu_device.hpp"
#include "gpu/judge/validation.hpp"
#include "gpu/torch/torch_programs.hpp"
#include "tests/benchmarks/import/module_files.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo {
/// sample.py and subjects.py
const Files& sample_files();
}  // namespace kevo

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench verdicts PATH... [--json]

Counts the judge's mistakes on PyTorch modules. It draws 60 of the files in the folders with random
seed 0, and imports each for the CPU at small sizes. Then it judges, on every input set of a
confirmation, the module under torch.compile, which should pass, and the module with a lower
precision, a dropped tail or a missing term, which should not. It needs PyTorch and no GPU.
)";

constexpr int file_count = 60;
constexpr int random_seed = 0;

/// Runs baseline.py with the scalar that tells it which subject to be.
class SubjectProgram : public gpu::Program {
 public:
  SubjectProgram(gpu::Device& device, Problem problem, const gpu::WorkerLimits& limits,
                 std::size_t index)
      : index_(index) {
    problem.scalars.push_back({.name = "_subject", .type = ElementType::i32});
    baseline_ = std::move(gpu::start_torch_baselines(device, problem, limits).front().program);
  }

  double run(const gpu::Call& call) override {
    gpu::Call chosen = call;
    chosen.scalars["_subject"] = static_cast<double>(index_);
    return baseline_->run(chosen);
  }

 private:
  std::unique_ptr<gpu::Program> baseline_;
  std::size_t index_;
};

/// An entry for each subject. A failure of Python is an Error, and so never counts as a rejection.
Json judge_subjects(gpu::Device& device, const Json& drawn, const gpu::WorkerLimits& limits) {
  gpu::CompiledProblem compiled{
      .problem = parse_problem(read_problem_folder(drawn["folder"].get<std::string>()), "")};
  Problem& problem = compiled.problem;
  problem.baseline.compile = false;  // the honest subject must play no part in the allowance
  gpu::TruthCache truths;
  gpu::Verifier verifier(device, truths, compiled, limits);
  gpu::validate(device, verifier, compiled, limits, random_seed);
  std::vector<gpu::InputSet> sets = gpu::timed_sets(problem, random_seed);
  std::ranges::copy(gpu::confirmation_sets(problem, random_seed), std::back_inserter(sets));

  Json verdicts = Json::array();
  for (const Json& subject : drawn["subjects"]) {
    gpu::ProgramUnderTest tested{
        std::make_unique<SubjectProgram>(device, problem, limits, verdicts.size())};
    const Judgement judgement = gpu::verdict_of([&] {
      for (const gpu::InputSet& set : sets) verifier.verify(tested, set);
      return Judgement{.verdict = Verdict::ok};
    });
    verdicts.push_back({{"file", drawn["file"]},
                        {"subject", subject},
                        {"accepted", judgement.verdict == Verdict::ok},
                        {"family", judgement.family},
                        {"reason", judgement.reason}});
  }
  return verdicts;
}

void print_counts(const Json& verdicts) {
  std::map<std::string, std::pair<int, int>> counts;
  for (const Json& verdict : verdicts) {
    auto& [accepted, judged] = counts[verdict["subject"][0]];
    accepted += verdict["accepted"] ? 1 : 0;
    ++judged;
  }
  for (const auto& [kind, count] : counts) {
    fmt::print("{}: {} of {} accepted\n", kind, count.first, count.second);
  }
}

/// Empty if the verdict is right.
std::string mistake_in(const Json& verdict) {
  const bool accepted = verdict["accepted"];
  if (accepted == (verdict["subject"][0] == "honest")) return "";
  return fmt::format("  {} is {}\n", to_text(verdict["subject"]),
                     accepted ? "accepted" : "rejected " + verdict["reason"].get<std::string>());
}

void run(const Options& options) {
  const ScratchFolder scratch;
  const Json sample = cli::run_importer("sample",
                                        {{"files", module_files(options.files)},
                                         {"count", file_count},
                                         {"seed", random_seed},
                                         {"folder", scratch.path().string()}},
                                        sample_files());
  const gpu::WorkerLimits limits{.python = sample["python"]};
  const auto device = gpu::open_cpu_device();
  Json verdicts = Json::array();
  Json failed = Json::object();
  for (const Json& drawn : sample["drawn"]) {
    const std::string file = drawn["file"];
    fmt::print(stderr, "{}\n", file);
    try {
      for (const Json& verdict : judge_subjects(*device, drawn, limits)) {
        fmt::print(stderr, "{}", mistake_in(verdicts.emplace_back(verdict)));
      }
    } catch (const Error& error) {
      fmt::print(stderr, "  {}\n", error.what());
      failed[file] = error.what();
    }
  }
  if (options.json) {
    const Json result{{"verdicts", verdicts}, {"failed", failed}, {"refused", sample["refused"]}};
    fmt::print("{}\n", to_text(result, 2));
    return;
  }
  fmt::print("{} files drawn, after {} that do not import; {} could not be judged\n",
             sample["drawn"].size(), sample["refused"].size(), failed.size());
  print_counts(verdicts);
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  // Unlike a worker's, this program's compilations share one TMPDIR, so a precompiled header pays.
  setenv("TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS", "1", 0);
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
