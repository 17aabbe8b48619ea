#include "daemon/judging/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <thread>

#include "daemon/judging/worker_pool.hpp"

namespace kevo {
namespace {

/// A worker enforces its own limits and sends heartbeats; this much more silence means it is stuck.
constexpr double grace_seconds = 120;

int compiler_count(const JudgeSettings& settings) {
  const int spare_cores = static_cast<int>(std::thread::hardware_concurrency()) - 1;
  return settings.compilers > 0 ? settings.compilers : std::clamp(spare_cores, 1, 32);
}

template <class Answer>
Answer answer_in(gpu::Response response) {
  auto* answer = std::get_if<Answer>(&response.body);
  if (answer == nullptr) throw Error("a worker answered another question than it was asked");
  return std::move(*answer);
}

Judgement judge_failure(const std::exception& error) {
  return {.verdict = Verdict::evaluator_error, .reason = error.what()};
}

Confirmation export_rejected(const Judgement& why) {
  return {.judgement = rejection(why.verdict, "its export does not build: " + why.reason),
          .checks = {{"export", CheckOutcome::failed}}};
}

/// A problem's own sources, compiled.
struct Prepared {
  gpu::CompiledProblem compiled;
  std::string baseline_failure;  ///< Why an optional baseline is missing.
};

}  // namespace

struct Evaluator::State {
  State(Target judged, const JudgeSettings& settings, const std::filesystem::path& programs)
      : target(judged),
        limits{settings.compile_seconds, settings.run_seconds, settings.sanitizer_seconds,
               settings.allow_unconfined, settings.python},
        compiler_seats(compiler_count(settings)),
        device_program(programs / fmt::format("kevo-worker-{}", name_of(judged))),
        compilers({programs / "kevo-compiler"}, compiler_seats),
        device({device_program}, 1) {}

  template <class Answer, class Question>
  Answer ask_compiler(Question question) {
    return answer_in<Answer>(
        compilers.call({std::move(question), limits}, 2 * limits.compile_seconds + grace_seconds));
  }

  template <class Answer, class Question>
  Answer ask_device(Question question, bool fresh = false) {
    const double patience = 2 * limits.run_seconds + 4 * limits.sanitizer_seconds + grace_seconds;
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
    const auto toolchain = ask_compiler<Environment>(gpu::DescribeToolchain{target});
    found.compiler = toolchain.compiler;
    if (found.architecture.empty()) found.architecture = toolchain.architecture;
    return known_environment.emplace(found);
  }

  gpu::Compiled compile(const Problem& problem, gpu::Product product,
                        const Candidate& candidate = {}) {
    return ask_compiler<gpu::Compiled>(
        gpu::Compile{problem, product, candidate, environment().architecture});
  }

  std::future<gpu::Compiled> compile_meanwhile(const Problem& problem, gpu::Product product,
                                               const Candidate& candidate = {}) {
    return std::async(std::launch::async,
                      [=, this] { return compile(problem, product, candidate); });
  }

  Prepared prepare(const Problem& problem) {
    const std::string extension = problem.source_extension();
    const auto binary_of = [&](gpu::Compiled built, std::string_view what) {
      if (!built.rejection) return std::move(built.binary);
      throw Error(fmt::format("{} of {} does not compile:\n{}", what, problem.name,
                              built.rejection->reason));
    };
    Prepared prepared{.compiled = {problem, environment()}};
    auto reference = compile_meanwhile(problem, gpu::Product::kernel, {problem.reference()});
    auto truth = compile_meanwhile(problem, gpu::Product::truth);
    std::optional<gpu::Compiled> baseline;
    if (problem.files.contains("baseline" + extension)) {
      baseline = compile(problem, gpu::Product::baseline);
    }
    prepared.compiled.reference = binary_of(reference.get(), "reference" + extension);
    prepared.compiled.truth =
        binary_of(truth.get(), "with its floating tensors as double, reference" + extension);
    if (baseline && baseline->rejection && problem.baseline.optional) {
      const std::string& reason = baseline->rejection->reason;
      prepared.baseline_failure = reason.substr(0, reason.find('\n'));
    } else if (baseline) {
      prepared.compiled.baseline = binary_of(*baseline, "baseline" + extension);
    }
    return prepared;
  }

  Prepared prepared_for(const Problem& problem) {
    const std::scoped_lock lock(problems_mutex);
    auto known = problems.find(problem.name);
    if (known == problems.end() || known->second.compiled.problem.version != problem.version) {
      known = problems.insert_or_assign(problem.name, prepare(problem)).first;
    }
    Prepared prepared = known->second;
    prepared.compiled.problem = problem;  // names may change within a version
    return prepared;
  }

  gpu::CompiledProblem compiled_without_baseline(const Problem& problem) {
    gpu::CompiledProblem compiled = prepared_for(problem).compiled;
    compiled.baseline.reset();
    return compiled;
  }

  Target target;
  gpu::WorkerLimits limits;
  int compiler_seats;
  std::filesystem::path device_program;
  WorkerPool compilers;
  WorkerPool device;

  std::mutex environment_mutex;
  std::optional<Environment> known_environment;
  std::mutex problems_mutex;
  std::map<std::string, Prepared> problems;
};

Evaluator::Evaluator(Target target, const JudgeSettings& settings,
                     const std::filesystem::path& programs)
    : state_(std::make_unique<State>(target, settings, programs)) {}

Evaluator::~Evaluator() = default;

Environment Evaluator::environment() {
  return state_->environment();
}

Assessment Evaluator::assess(const Problem& problem) {
  const Prepared prepared = state_->prepared_for(problem);
  // A fresh process, so that the memory figure is this problem's alone.
  auto assessment = state_->ask_device<Assessment>(gpu::Assess{prepared.compiled}, true);
  if (!prepared.baseline_failure.empty() && assessment.baseline == plain_reference_name) {
    assessment.warnings.push_back(fmt::format("the baseline, {}, does not build here: {}",
                                              problem.baseline.name, prepared.baseline_failure));
  }
  return assessment;
}

Build Evaluator::compile(const Problem& problem, const Candidate& candidate) {
  try {
    const auto start = gpu::Clock::now();
    auto [rejection, binary, code_hash] = state_->compile(problem, gpu::Product::kernel, candidate);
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
        gpu::Measure{state_->compiled_without_baseline(problem), build.binary,
                     options.extra_families, options.best_ms});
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
    std::vector<std::future<gpu::Compiled>> exporting;
    exporting.push_back(state_->compile_meanwhile(problem, gpu::Product::export_probe, challenger));
    if (problem.target == Target::cuda) {
      exporting.push_back(
          state_->compile_meanwhile(problem, gpu::Product::export_cubin, challenger));
    }
    const gpu::Compiled built = state_->compile(problem, gpu::Product::kernel, challenger);
    if (built.rejection) return {.judgement = *built.rejection};
    gpu::Confirm order{.compiled = state_->prepared_for(problem).compiled,
                       .challenger = built.binary};
    if (champion) {
      gpu::Compiled rival = state_->compile(problem, gpu::Product::kernel, *champion);
      if (rival.rejection) throw Error("the standing champion fails: " + rival.rejection->reason);
      order.champion = std::move(rival.binary);
    }
    std::vector<Binary> exported;
    for (std::future<gpu::Compiled>& part : exporting) {
      gpu::Compiled compiled = part.get();
      if (compiled.rejection) return export_rejected(*compiled.rejection);
      exported.push_back(std::move(compiled.binary));
    }
    order.export_probe = exported.front();
    if (problem.target == Target::cuda) order.export_cubin = exported.back();
    auto confirmation = state_->ask_device<Confirmation>(std::move(order), true);
    confirmation.judgement.code_hash = built.code_hash;
    return confirmation;
  } catch (const std::exception& error) {
    return {.judgement = judge_failure(error)};
  }
}

Confirmation Evaluator::race(const Problem& problem, const Build& challenger,
                             const Build& champion) {
  return state_->ask_device<Confirmation>(
      gpu::Race{state_->compiled_without_baseline(problem), challenger.binary, champion.binary});
}

int Evaluator::concurrency() const {
  return state_->compiler_seats + 1;
}

void Evaluator::shut_down() {
  state_->compilers.shut_down();
  state_->device.shut_down();
}

}  // namespace kevo
