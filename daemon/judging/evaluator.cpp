#include "daemon/judging/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "daemon/judging/compilers.hpp"
#include "daemon/judging/cuda_versions.hpp"
#include "daemon/judging/devices/device_pool.hpp"
#include "daemon/judging/source_lines.hpp"
#include "util/sandbox_support.hpp"
#include "util/text.hpp"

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
  State(Target judged, const JudgeSettings& settings, const std::filesystem::path& programs,
        WorkerListener listener)
      : target(judged),
        limits{settings.compile_seconds, settings.run_seconds, settings.sanitizer_seconds,
               settings.allow_unconfined || environment_allows_unconfined(), settings.python},
        compiler_seats(compiler_count(settings)),
        compiler_workers(programs / "kevo-compiler", compiler_seats),
        devices(list_devices(judged, settings, programs), limits, std::move(listener)) {}

  Target target;
  gpu::WorkerLimits limits;
  int compiler_seats;
  CompilerWorkers compiler_workers;
  DevicePool devices;

  std::mutex toolchain_mutex;
  std::optional<Environment> toolchain;
};

struct Evaluator::Place {
  std::string problem;
  Environment before;
  Priority priority = Priority::request;
  std::stop_token stop;
  std::mutex mutex;
  std::optional<Environment> chosen;
};

Evaluator::Evaluator(Target target, const JudgeSettings& settings,
                     const std::filesystem::path& programs, WorkerListener listener)
    : state_(std::make_shared<State>(target, settings, programs, std::move(listener))),
      place_(std::make_shared<Place>()) {}

Evaluator Evaluator::for_request(const std::string& problem, const Environment& before) const {
  Evaluator placed = *this;
  placed.place_ = std::make_shared<Place>();
  placed.place_->problem = problem;
  placed.place_->before = before;
  return placed;
}

Evaluator Evaluator::for_search(const Environment& where, Priority priority,
                                std::stop_token cancel) const {
  Evaluator placed = for_request("", where);
  placed.place_->chosen = where;
  placed.place_->priority = priority;
  placed.place_->stop = std::move(cancel);
  return placed;
}

bool Evaluator::cancelled() const {
  return place_->stop.stop_requested();
}

Environment Evaluator::environment() {
  const std::scoped_lock lock(place_->mutex);
  if (place_->chosen) return *place_->chosen;
  Environment device = state_->devices.choose(place_->problem, place_->before);

  const Environment tools = toolchain();
  device.compiler = tools.compiler;
  device.machine_flags = tools.machine_flags;
  if (device.architecture.empty()) device.architecture = tools.architecture;
  require_matching_cuda(device);
  return place_->chosen.emplace(device);
}

Environment Evaluator::toolchain() {
  const std::scoped_lock lock(state_->toolchain_mutex);
  if (!state_->toolchain) state_->toolchain = compilers().describe(state_->target);
  return *state_->toolchain;
}

Compilers Evaluator::compilers() const {
  return {state_->compiler_workers, state_->limits, place_->priority};
}

template <class Question>
auto Evaluator::call_device(const Problem& problem, Question question, bool fresh) {
  const gpu::Request request{std::move(question), state_->limits};
  const Environment where = environment();
  return state_->devices.call({.request = &request,
                               .device_type = &where,
                               .problem = problem.name,
                               .priority = place_->priority,
                               .fresh = fresh},
                              place_->stop);
}

template <class Answer, class Question>
Answer Evaluator::ask_device(const Problem& problem, Question question, bool fresh) {
  return answer_in<Answer>(call_device(problem, std::move(question), fresh));
}

/// In a fresh process.
template <class Outcome>
Confirmation Evaluator::carry_out(const Problem& problem, Outcome order_or_rejection) {
  if (auto* rejected = std::get_if<Confirmation>(&order_or_rejection)) return std::move(*rejected);
  return ask_device<Confirmation>(problem, std::get<0>(std::move(order_or_rejection)), true);
}

Validation Evaluator::validate(const Problem& problem) {
  const BuiltProblem built = compilers().problem(problem, environment());
  // A fresh process, so that the memory figure is this problem's alone.
  auto validation = ask_device<Validation>(problem, gpu::Validate{built.compiled}, true);
  const bool falls_back =
      std::ranges::count(validation.baselines, plain_reference_name, &BaselineTime::name) != 0;
  if (!built.baseline_failure.empty() && falls_back) {
    validation.warnings.push_back(fmt::format("the baseline, {}, does not build here: {}",
                                              problem.baseline.name, built.baseline_failure));
  }
  return validation;
}

Validation Evaluator::installed_baselines(const Problem& problem) {
  const gpu::Validate question{.compiled = compilers().problem(problem, environment()).compiled,
                               .versions_only = true};
  return ask_device<Validation>(problem, question, false);
}

Build Evaluator::compile(const Problem& problem, const Candidate& candidate) {
  try {
    const auto start = Clock::now();
    gpu::Compiled built = compilers().kernel(problem, candidate, environment());
    return {std::move(built.rejection), std::move(built.binary), built.code_hash, ms_since(start)};
  } catch (const std::exception& error) {
    return {.rejection = judge_failure(error)};
  }
}

Judgement Evaluator::measure(const Problem& problem, const Build& build,
                             const MeasureOptions& options) {
  if (build.rejection) return *build.rejection;
  try {
    gpu::Measure order{.compiled = {{.version = problem.version}, environment()},
                       .kernel = build.binary,
                       .extra_families = options.extra_families,
                       .best_ms = options.best_ms,
                       .every_family = options.every_family,
                       .by_version = true,
                       .only_case = options.only_case};
    gpu::Response response = call_device(problem, order, false);
    if (std::holds_alternative<gpu::ProblemUnknown>(response.body)) {
      order.compiled = compilers().problem(problem, environment()).compiled;
      order.by_version = false;
      response = call_device(problem, std::move(order), false);
    }
    auto judgement = answer_in<Judgement>(std::move(response));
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
    const auto start = Clock::now();
    auto order = compilers().confirmation(problem, challenger, champion, environment(), code_hash);
    const double compile_ms = ms_since(start);
    Confirmation confirmation = carry_out(problem, std::move(order));
    Judgement& judgement = confirmation.judgement;
    judgement.code_hash = code_hash;
    judgement.stage_ms["compile"] = compile_ms;
    if (problem.target == Target::cuda && contains(judgement.reason, "+0x")) {
      const std::string assembly =
          compile_as(problem, challenger, gpu::Product::listed, environment().architecture)
              .assembly;
      for (std::string* text : {&judgement.reason, &judgement.feedback}) {
        *text = with_source_lines(*text, assembly, challenger.source);
      }
    }
    return confirmation;
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Confirmation Evaluator::check_export(const Problem& problem, const Files& folder) {
  try {
    return carry_out(problem, compilers().export_check(problem, folder, environment()));
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Judgement Evaluator::audit(const Problem& problem, const Candidate& candidate) {
  const Build build = compile(problem, candidate);
  if (build.rejection) return *build.rejection;
  return ask_device<Judgement>(
      problem, gpu::Audit{compilers().problem(problem, environment()).compiled, build.binary},
      false);
}

Judgement Evaluator::audit_baseline(const Problem& problem) {
  const gpu::Audit order{.compiled = compilers().problem(problem, environment()).compiled,
                         .of_baseline = true};
  return ask_device<Judgement>(problem, order, false);
}

Confirmation Evaluator::race(const Problem& problem, const Build& challenger,
                             const Build& champion) {
  if (challenger.rejection) return {.judgement = *challenger.rejection};
  if (champion.rejection) return champion_failed(*champion.rejection);
  return ask_device<Confirmation>(problem,
                                  gpu::Race{compilers().problem(problem, environment()).compiled,
                                            challenger.binary, champion.binary},
                                  false);
}

gpu::Compiled Evaluator::compile_as(const Problem& problem, const Candidate& candidate,
                                    gpu::Product product, const std::string& architecture) {
  return compilers().kernel(problem, candidate, {.architecture = architecture}, product);
}

gpu::ToolOutput Evaluator::experiment(Problem problem, const Binary& program,
                                      std::size_t case_index) {
  const std::optional<Binary> inputs = compilers().problem(problem, environment()).compiled.inputs;
  problem.data.clear();
  problem.untimed_cases.clear();
  for (Tensor& input : problem.inputs) input.file.clear();
  for (Case& each : problem.cases) each.files.clear();
  return ask_device<gpu::ToolOutput>(
      problem, gpu::Experiment{{problem, inputs, program, {problem.cases.at(case_index)}}}, false);
}

gpu::ToolOutput Evaluator::profile(const Problem& problem, const Binary& kernel,
                                   std::size_t case_index) {
  const std::optional<Binary> inputs = compilers().problem(problem, environment()).compiled.inputs;
  return ask_device<gpu::ToolOutput>(
      problem, gpu::Profile{{problem, inputs, kernel, {problem.cases.at(case_index)}}}, false);
}

int Evaluator::concurrency() const {
  return state_->compiler_seats + static_cast<int>(workers().size());
}

std::vector<WorkerStatus> Evaluator::workers(const Environment* device_type) const {
  return state_->devices.status(device_type);
}

void Evaluator::release() {
  state_->devices.release();
}

void Evaluator::shut_down() {
  state_->compiler_workers.shut_down();
  state_->devices.shut_down();
}

}  // namespace kevo
