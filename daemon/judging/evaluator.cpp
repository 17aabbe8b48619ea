#include "daemon/judging/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "daemon/judging/compilers.hpp"

namespace kevo {
namespace {

int compiler_count(const JudgeSettings& settings) {
  const int spare_cores = static_cast<int>(std::thread::hardware_concurrency()) - 1;
  return settings.compilers > 0 ? settings.compilers : std::clamp(spare_cores, 1, 32);
}

Judgement judge_failure(const std::exception& error) {
  return {.verdict = Verdict::evaluator_error, .reason = error.what()};
}

}  // namespace

struct Evaluator::State {
  State(Target judged, const JudgeSettings& settings, const std::filesystem::path& programs)
      : target(judged),
        limits{settings.compile_seconds, settings.run_seconds, settings.sanitizer_seconds,
               settings.allow_unconfined, settings.python},
        compiler_seats(compiler_count(settings)),
        device_program(programs / fmt::format("kevo-worker-{}", name_of(judged))),
        compiler_workers({programs / "kevo-compiler"}, compiler_seats),
        compilers(compiler_workers, limits),
        device({device_program}, 1) {}

  template <class Answer, class Question>
  Answer ask_device(Question question, bool fresh = false) {
    const double patience =
        2 * limits.run_seconds + 4 * limits.sanitizer_seconds + worker_grace_seconds;
    return answer_in<Answer>(device.call({std::move(question), limits}, patience, fresh));
  }

  Environment describe_device() {
    try {
      return ask_device<Environment>(gpu::DescribeDevice{});
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("libcuda.so") == std::string_view::npos) throw;
      throw Error(
          "no CUDA GPU can be used here: NVIDIA's driver is not installed. Install it, or choose a "
          "problem for the CPU, such as cpu_matmul");
    }
  }

  Environment environment() {
    const std::scoped_lock lock(environment_mutex);
    if (known_environment) return *known_environment;
    if (target == Target::cuda && !exists(device_program)) {
      throw Error(
          "no CUDA GPU can be used here: kevo was built without the CUDA Toolkit. Install 12.4 or "
          "later and build again, or choose a problem for the CPU, such as cpu_matmul");
    }
    Environment found = describe_device();
    const auto toolchain = compilers.describe(target);
    found.compiler = toolchain.compiler;
    if (found.architecture.empty()) found.architecture = toolchain.architecture;
    return known_environment.emplace(found);
  }

  gpu::CompiledProblem compiled_for_kernels(const Problem& problem) {
    gpu::CompiledProblem compiled = compilers.problem(problem, environment()).compiled;
    if (!problem.baseline_is_truth()) compiled.baseline.reset();  // large, and of no use
    return compiled;
  }

  /// In a fresh process.
  template <class Order>
  Confirmation carry_out(OrderOrRejection<Order> order) {
    if (auto* rejected = std::get_if<Confirmation>(&order)) return std::move(*rejected);
    return ask_device<Confirmation>(std::get<Order>(std::move(order)), true);
  }

  Target target;
  gpu::WorkerLimits limits;
  int compiler_seats;
  std::filesystem::path device_program;
  WorkerPool compiler_workers;
  Compilers compilers;
  WorkerPool device;

  std::mutex environment_mutex;
  std::optional<Environment> known_environment;
};

Evaluator::Evaluator(Target target, const JudgeSettings& settings,
                     const std::filesystem::path& programs)
    : state_(std::make_unique<State>(target, settings, programs)) {}

Evaluator::~Evaluator() = default;

Environment Evaluator::environment() {
  return state_->environment();
}

Assessment Evaluator::assess(const Problem& problem) {
  const BuiltProblem built = state_->compilers.problem(problem, environment());
  // A fresh process, so that the memory figure is this problem's alone.
  auto assessment = state_->ask_device<Assessment>(gpu::Assess{built.compiled}, true);
  if (!built.baseline_failure.empty() && assessment.baseline == plain_reference_name) {
    assessment.warnings.push_back(fmt::format("the baseline, {}, does not build here: {}",
                                              problem.baseline.name, built.baseline_failure));
  }
  return assessment;
}

Build Evaluator::compile(const Problem& problem, const Candidate& candidate) {
  try {
    const auto start = gpu::Clock::now();
    auto [rejection, binary, code_hash] =
        state_->compilers.kernel(problem, candidate, environment());
    return {std::move(rejection), std::move(binary), code_hash, gpu::ms_since(start)};
  } catch (const std::exception& error) {
    return {.rejection = judge_failure(error)};
  }
}

Judgement Evaluator::measure(const Problem& problem, const Build& build,
                             const MeasureOptions& options) {
  if (build.rejection) return *build.rejection;
  try {
    auto judgement = state_->ask_device<Judgement>(
        gpu::Measure{state_->compiled_for_kernels(problem), build.binary, options.extra_families,
                     options.best_ms});
    judgement.code_hash = build.code_hash;
    judgement.stage_ms["compile"] = build.compile_ms;
    return judgement;
  } catch (const std::exception& error) {
    return judge_failure(error);
  }
}

Confirmation Evaluator::confirm(const Problem& problem, const Candidate& challenger,
                                const std::optional<Candidate>& champion) {
  try {
    Id code_hash;
    Confirmation confirmation = state_->carry_out(
        state_->compilers.confirmation(problem, challenger, champion, environment(), code_hash));
    confirmation.judgement.code_hash = code_hash;
    return confirmation;
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Confirmation Evaluator::check_export(const Problem& problem, const Files& folder) {
  try {
    return state_->carry_out(state_->compilers.export_check(problem, folder, environment()));
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Confirmation Evaluator::race(const Problem& problem, const Build& challenger,
                             const Build& champion) {
  return state_->ask_device<Confirmation>(
      gpu::Race{state_->compiled_for_kernels(problem), challenger.binary, champion.binary});
}

int Evaluator::concurrency() const {
  return state_->compiler_seats + 1;
}

void Evaluator::shut_down() {
  state_->compiler_workers.shut_down();
  state_->device.shut_down();
}

}  // namespace kevo
