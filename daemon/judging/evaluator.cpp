#include "daemon/judging/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "daemon/judging/compilers.hpp"
#include "daemon/judging/devices/device_pool.hpp"

namespace kevo {
namespace {

int compiler_count(const JudgeSettings& settings) {
  const int spare_cores = static_cast<int>(std::thread::hardware_concurrency()) - 1;
  return settings.compilers > 0 ? settings.compilers : std::clamp(spare_cores, 1, 32);
}

Judgement judge_failure(const std::exception& error) {
  return {.verdict = Verdict::evaluator_error, .reason = error.what()};
}

gpu::CompiledProblem for_kernels(BuiltProblem built) {
  gpu::CompiledProblem& compiled = built.compiled;
  if (!compiled.problem.baseline_is_truth()) compiled.baseline.reset();  // large, and of no use
  return std::move(compiled);
}

}  // namespace

struct Evaluator::State {
  State(Target judged, const JudgeSettings& settings, const std::filesystem::path& programs,
        WorkerListener listener)
      : target(judged),
        limits{settings.compile_seconds, settings.run_seconds, settings.sanitizer_seconds,
               settings.allow_unconfined, settings.python},
        compiler_seats(compiler_count(settings)),
        compiler_workers({programs / "kevo-compiler"}, compiler_seats),
        compilers(compiler_workers, limits),
        devices(list_devices(judged, settings, programs), limits, std::move(listener)) {}

  Environment with_toolchain(Environment device) {
    const std::scoped_lock lock(toolchain_mutex);
    if (!toolchain) toolchain = compilers.describe(target);
    device.compiler = toolchain->compiler;
    if (device.architecture.empty()) device.architecture = toolchain->architecture;
    return device;
  }

  Target target;
  gpu::WorkerLimits limits;
  int compiler_seats;
  WorkerPool compiler_workers;
  Compilers compilers;
  DevicePool devices;

  std::mutex toolchain_mutex;
  std::optional<Environment> toolchain;
};

struct Evaluator::Place {
  std::string problem;
  Environment before;
  std::stop_token stop;
  std::mutex mutex;
  std::optional<Environment> chosen;
};

Evaluator::Evaluator(Target target, const JudgeSettings& settings,
                     const std::filesystem::path& programs, WorkerListener listener)
    : state_(std::make_shared<State>(target, settings, programs, std::move(listener))),
      place_(std::make_shared<Place>()) {}

Evaluator Evaluator::for_problem(const std::string& problem, const Environment& before) const {
  Evaluator placed = *this;
  placed.place_ = std::make_shared<Place>();
  placed.place_->problem = problem;
  placed.place_->before = before;
  return placed;
}

Evaluator Evaluator::for_search(const Environment& where, std::stop_token stop) const {
  Evaluator placed = for_problem("", where);
  placed.place_->chosen = where;
  placed.place_->stop = std::move(stop);
  return placed;
}

bool Evaluator::stopped() const {
  return place_->stop.stop_requested();
}

Environment Evaluator::environment() {
  const std::scoped_lock lock(place_->mutex);
  if (!place_->chosen) {
    place_->chosen =
        state_->with_toolchain(state_->devices.choose(place_->problem, place_->before));
  }
  return *place_->chosen;
}

template <class Answer, class Question>
Answer Evaluator::ask_device(const Problem& problem, Question question, bool fresh) {
  const gpu::Request request{std::move(question), state_->limits};
  const Environment model = environment();
  return answer_in<Answer>(state_->devices.call(
      {.request = &request, .model = &model, .problem = problem.name, .fresh = fresh},
      place_->stop));
}

/// In a fresh process.
template <class Outcome>
Confirmation Evaluator::carry_out(const Problem& problem, Outcome order_or_rejection) {
  if (auto* rejected = std::get_if<Confirmation>(&order_or_rejection)) return std::move(*rejected);
  return ask_device<Confirmation>(problem, std::get<0>(std::move(order_or_rejection)), true);
}

Validation Evaluator::validate(const Problem& problem) {
  const BuiltProblem built = state_->compilers.problem(problem, environment());
  // A fresh process, so that the memory figure is this problem's alone.
  auto validation = ask_device<Validation>(problem, gpu::Validate{built.compiled}, true);
  if (!built.baseline_failure.empty() && validation.baseline == plain_reference_name) {
    validation.warnings.push_back(fmt::format("the baseline, {}, does not build here: {}",
                                              problem.baseline.name, built.baseline_failure));
  }
  return validation;
}

Build Evaluator::compile(const Problem& problem, const Candidate& candidate) {
  try {
    const auto start = Clock::now();
    auto [rejection, binary, code_hash] =
        state_->compilers.kernel(problem, candidate, environment());
    return {std::move(rejection), std::move(binary), code_hash, ms_since(start)};
  } catch (const std::exception& error) {
    return {.rejection = judge_failure(error)};
  }
}

Judgement Evaluator::measure(const Problem& problem, const Build& build,
                             const MeasureOptions& options) {
  if (build.rejection) return *build.rejection;
  try {
    auto judgement = ask_device<Judgement>(
        problem,
        gpu::Measure{for_kernels(state_->compilers.problem(problem, environment())), build.binary,
                     options.extra_families, options.best_ms},
        false);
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
    Confirmation confirmation = carry_out(
        problem,
        state_->compilers.confirmation(problem, challenger, champion, environment(), code_hash));
    confirmation.judgement.code_hash = code_hash;
    return confirmation;
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Confirmation Evaluator::check_export(const Problem& problem, const Files& folder) {
  try {
    return carry_out(problem, state_->compilers.export_check(problem, folder, environment()));
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Confirmation Evaluator::race(const Problem& problem, const Build& challenger,
                             const Build& champion) {
  return ask_device<Confirmation>(
      problem,
      gpu::Race{for_kernels(state_->compilers.problem(problem, environment())), challenger.binary,
                champion.binary},
      false);
}

int Evaluator::concurrency() const {
  return state_->compiler_seats + static_cast<int>(workers().size());
}

std::vector<WorkerStatus> Evaluator::workers(const Environment* model) const {
  return state_->devices.status(model);
}

void Evaluator::release() {
  state_->devices.release();
}

void Evaluator::shut_down() {
  state_->compiler_workers.shut_down();
  state_->devices.shut_down();
}

}  // namespace kevo
