#include "gpu/judge/confirmation.hpp"

#include <fmt/format.h>

#include "gpu/judge/baselines.hpp"
#include "gpu/judge/bottleneck.hpp"
#include "gpu/judge/race.hpp"
#include "gpu/judge/repeated_calls.hpp"
#include "gpu/judge/screening.hpp"
#include "gpu/judge/shapes.hpp"
#include "gpu/judge/throttling.hpp"
#include "gpu/protocol/serve.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

struct Field {
  ProgramUnderTest& challenger;
  const Binary* champion = nullptr;
  std::span<const Baseline> baselines;
};

struct ChampionFailed {
  Judgement judgement;
};

double sample_baseline(Verifier& verifier, const Baseline& baseline, const InputSet& set,
                       int repeats = 1) {
  try {
    return verifier.sample_unchecked(*baseline.program, set, repeats);
  } catch (const Fault& fault) {
    throw Error(fmt::format("the baseline, {}, failed: {}", baseline.label.name, fault.what()));
  }
}

/// Throws Rejected for the challenger only: a rival's failure says nothing about it.
Confirmation time_field(Verifier& verifier, const Field& field, std::uint64_t seed) {
  const auto held = verifier.device().lock.for_timing();
  const Problem& problem = verifier.problem();
  const std::vector<InputSet> sets = timed_sets(problem, seed);
  std::vector<std::vector<double>> samples(sets.size());
  Contestants contestants{.challenger = [&](std::size_t c) {
    return samples[c].emplace_back(verifier.sample(field.challenger, sets[c]));
  }};
  ProgramUnderTest champion;
  if (field.champion != nullptr) {
    contestants.champion = [&](std::size_t c) {
      try {
        if (!champion.program) champion.program = verifier.load(*field.champion);
        return verifier.sample(champion, sets[c]);
      } catch (const Fault& fault) {
        throw ChampionFailed{rejection(fault.verdict(), fault.what())};
      } catch (const Rejected& rejected) {
        throw ChampionFailed{rejected.judgement};
      }
    };
  }
  for (const Baseline& baseline : field.baselines) {
    contestants.baselines.emplace_back(
        [&](std::size_t c) { return sample_baseline(verifier, baseline, sets[c]); });
    contestants.labels.push_back(baseline.label);
  }
  ThrottleWatch watch(verifier.device(), 2);
  contestants.must_repeat = [&](std::size_t c) {
    const bool spoiled = watch.must_repeat();
    if (spoiled) samples[c].pop_back();
    return spoiled;
  };
  Confirmation result;
  try {
    result = run_race(contestants, problem.cases, fresh_seed(),
                      [start = Clock::now()] { return ms_since(start) / 1e3; });
  } catch (const ChampionFailed& failed) {
    return {.judgement = rejection(Verdict::evaluator_error, "the champion failed in the race"),
            .champion_failure = failed.judgement};
  }
  result.throttling = watch.counts();
  result.judgement = {.verdict = Verdict::ok,
                      .errors = field.challenger.errors,
                      .measurement = measurement_from(problem.cases, samples)};
  result.judgement.measurement->resources = field.challenger.program->resources();
  return result;
}

/// Throws Rejected. An input that is updated in place could leave its range in so many calls.
std::optional<Sustained> time_sustained(Verifier& verifier, const Field& field,
                                        const std::vector<CaseFigures>& raced, std::uint64_t seed) {
  const Problem& problem = verifier.problem();
  if (!verifier.device().repeats_calls() || std::ranges::any_of(problem.inputs, &Tensor::inout)) {
    return std::nullopt;
  }
  const auto held = verifier.device().lock.for_timing();
  const auto slowest = std::ranges::max_element(
      raced, {}, [](const CaseFigures& each) { return each.time_ms.value; });
  Sustained result{.case_index = static_cast<int>(slowest - raced.begin())};
  const InputSet set = timed_sets(problem, seed)[result.case_index];
  const auto calls = static_cast<double>(verifier.calls_in_sample(set));
  result.time_ms =
      sustained_ms([&](int repeats) { return verifier.sample(field.challenger, set, repeats); },
                   calls * slowest->time_ms.value);
  result.sm_mhz = verifier.device().clocks().sm_mhz;
  for (const Baseline& baseline : field.baselines) {
    if (baseline.label.name != slowest->baseline) continue;
    result.baseline_ms =
        sustained_ms([&](int repeats) { return sample_baseline(verifier, baseline, set, repeats); },
                     calls * slowest->baseline_ms);
  }
  return result;
}

std::vector<InputSet> every_set(const Problem& problem, std::uint64_t seed,
                                const std::vector<Case>& more_cases = {}) {
  std::vector<InputSet> sets = confirmation_sets(problem, seed, more_cases);
  std::ranges::copy(timed_sets(problem, seed), std::back_inserter(sets));
  return sets;
}

Judgement audit_baseline(Verifier& verifier, std::vector<Baseline> baselines, std::uint64_t seed) {
  std::erase_if(baselines, [](const Baseline& each) { return each.only_raced; });
  if (baselines.empty())
    throw Error("the problem has only listed baselines, which `kevo add` checks");
  verifier.set_up(baselines, timed_sets(verifier.problem(), seed));
  ProgramUnderTest baseline{.program = std::move(baselines.back().program), .obeys_rules = false};
  Judgement judgement{.verdict = Verdict::ok};
  for (const InputSet& set : every_set(verifier.problem(), seed)) {
    try {
      verifier.verify(baseline, set);
    } catch (const Rejected& rejected) {
      judgement.verdict = rejected.judgement.verdict;
      judgement.reason += rejected.judgement.reason + '\n';
    }
    verifier.forget(set);
  }
  judgement.errors = baseline.errors;
  return judgement;
}

class Confirming {
 public:
  Confirming(Device& device, const Confirm& order, const WorkerLimits& limits, std::uint64_t seed)
      : device_(device),
        order_(order),
        limits_(limits),
        problem_(order.compiled.problem),
        seed_(seed),
        verifier_(device, truths_, order.compiled, limits) {}

  Confirmation run() {
    Confirmation result;
    result.judgement = verdict_of([&] {
      result = run_every_stage();
      return result.judgement;
    });
    if (result.champion_failure) return result;
    result.checks = checks_;
    result.judgement.stage_ms = stage_ms_;
    return result;
  }

 private:
  Confirmation run_every_stage() {
    challenger_.program = device_.load(order_.challenger, limits_);
    step("families", [&] {
      other_plans_ = other_plans(problem_, *challenger_.program, seed_);
      start_sanitizers();
      verify_every_family();
    });
    start_profiler();
    step("export",
         [&] { device_.check_exported_plan(*challenger_.program, order_.export_probe, limits_); });
    await_sanitizers();
    repeat_export();
    if (sanitizes_early_) add_sanitizer_checks();  // a finding spares the race
    Confirmation result = race_rivals();
    if (result.champion_failure) return result;
    verifier_.release_operands();
    truths_.shrink_to(0);
    if (result.wins_anything()) add_sanitizer_checks();
    Measurement& measurement = *result.judgement.measurement;
    if (result.wins_anything()) {
      const auto start = Clock::now();
      measurement.counters = counters_.get();
      stage_ms_["profile"] += ms_since(start);
    }
    explain_measurement(measurement, problem_, order_.compiled.environment,
                        {result.time_ms.value, result.baseline_ms});
    return result;
  }

  template <class Work>
  void step(const std::string& name, Work work) {
    const auto start = Clock::now();
    checks_.push_back({name, CheckOutcome::failed});
    work();
    checks_.back().outcome = CheckOutcome::passed;
    stage_ms_[name] = ms_since(start);
  }

  /// The export is built by another compiler, or with other flags, and is what the user will run.
  /// So it goes through each input set too, while that truth is at hand.
  void verify_every_family() {
    ProgramUnderTest exported{
        device_.load(order_.export_cubin.value_or(order_.export_probe), limits_)};
    for (const InputSet& set : every_set(problem_, seed_, other_plans_)) {
      truths_.shrink_to(0);
      const auto start = Clock::now();
      verifier_.truth(set);
      stage_ms_["families: truths"] += ms_since(start);
      verifier_.verify(challenger_, set);
      verify_export(exported, set);
    }
  }

  void verify_export(ProgramUnderTest& exported, const InputSet& set) {
    try {
      verifier_.verify(exported, set);
    } catch (Rejected& rejected) {
      checks_ = {{"export", CheckOutcome::failed}};
      rejected.judgement.reason.insert(0, "its export fails ");
      rejected.judgement.feedback.insert(0, "its export fails ");
      throw;
    }
  }

  void repeat_export() {
    Check check;
    step(repeated_calls_check, [&] {
      check = check_repeated_calls(
          device_, verifier_, order_.export_library.value_or(order_.export_probe), limits_, seed_);
    });
    checks_.back() = check;
  }

  Confirmation race_rivals() {
    auto start = Clock::now();
    const Baselines baselines = load_baselines(device_, order_.compiled, limits_);
    verifier_.set_up(baselines.loaded, timed_sets(problem_, seed_));
    stage_ms_["baselines"] = ms_since(start);
    await(counters_, "profile");
    start = Clock::now();
    const Field field{challenger_, order_.champion ? &*order_.champion : nullptr, baselines.loaded};
    Confirmation result = time_field(verifier_, field, seed_);
    result.missing_baselines = baselines.missing;
    if (result.wins_anything())
      result.sustained = time_sustained(verifier_, field, result.cases, seed_);
    stage_ms_["race"] = ms_since(start);
    return result;
  }

  ToolRun tool_run(std::vector<Case> cases) const {
    return {problem_, order_.compiled.inputs, order_.challenger, std::move(cases)};
  }

  /// They take longest, so where memory allows they run beside the families, which time nothing.
  /// Otherwise they run last, one at a time, and only for a winner.
  void start_sanitizers() {
    constexpr std::int64_t tools = 4;  // with the profiler
    constexpr std::int64_t tool_bytes = std::int64_t{4} << 30U;
    ToolRun run = tool_run(problem_.cases);
    for (const auto& more : {other_plans_, sanitized_cases(problem_)}) {
      run.cases.insert(run.cases.end(), more.begin(), more.end());
    }
    sanitizes_early_ = std::ranges::all_of(run.cases, [&](const Case& values) {
      const std::int64_t tensor_bytes = Operands::bytes_for(problem_, values.dims, false);
      return tools * (tool_bytes + tensor_bytes) < verifier_.spare_bytes();
    });
    WorkerLimits limits = limits_;
    if (sanitizes_early_) limits.sanitizer_seconds *= 2;  // they get half of the device's time
    sanitizers_ = device_.sanitize(run, limits, tool_launch());
    // Calibration runs the baseline, which keeps for the race what it tunes in its first run.
    verifier_.before_calibrating = [this] { await_sanitizers(); };
  }

  /// Most of its time goes to starting. It takes the device's lock for the rest.
  void start_profiler() {
    counters_ = std::async(tool_launch(), [this, run = tool_run({problem_.cases.front()})] {
      return device_.profile(run, limits_);
    });
  }

  std::launch tool_launch() const {
    return sanitizes_early_ ? std::launch::async : std::launch::deferred;
  }

  /// Returns at once if the tool is to run last.
  template <class Result>
  void await(const std::future<Result>& tool, const std::string& stage) {
    const auto waiting = device_.lock.released();
    const auto start = Clock::now();
    while (tool.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) send_heartbeat();
    stage_ms_[stage] += ms_since(start);
  }

  void await_sanitizers() {
    for (const std::future<Check>& check : sanitizers_) await(check, "sanitizers");
  }

  void add_sanitizer_checks() {
    const auto start = Clock::now();
    std::optional<Check> failed;
    for (std::future<Check>& each : std::exchange(sanitizers_, {})) {
      send_heartbeat();
      const Check& check = checks_.emplace_back(each.get());
      if (!failed && check.outcome == CheckOutcome::failed) failed = check;
    }
    stage_ms_["sanitizers"] += ms_since(start);
    if (!failed) return;
    throw Fault(failed->name == "memcheck" ? Verdict::crash : Verdict::wrong,
                fmt::format("compute-sanitizer's {} found: {}", failed->name, failed->detail));
  }

  Device& device_;
  const Confirm& order_;
  const WorkerLimits& limits_;
  const Problem& problem_;
  std::uint64_t seed_;
  TruthCache truths_;
  Verifier verifier_;
  ProgramUnderTest challenger_;
  std::vector<Case> other_plans_;
  bool sanitizes_early_ = false;
  std::vector<std::future<Check>> sanitizers_;
  std::future<std::map<std::string, double>> counters_;
  std::vector<Check> checks_;
  std::map<std::string, double> stage_ms_;
};

}  // namespace

Confirmation confirm(Device& device, const Confirm& order, const WorkerLimits& limits,
                     std::uint64_t seed) {
  return Confirming(device, order, limits, seed).run();
}

Judgement audit(Device& device, Verifier& verifier, const Audit& order, const WorkerLimits& limits,
                std::uint64_t seed) {
  if (order.of_baseline) {
    return audit_baseline(verifier, load_baselines(device, order.compiled, limits).loaded, seed);
  }
  ProgramUnderTest kernel{verifier.load(order.kernel)};
  const Problem& problem = verifier.problem();
  for (const InputSet& set :
       every_set(problem, seed, other_plans(problem, *kernel.program, seed))) {
    verifier.verify(kernel, set);
    verifier.forget(set);
  }
  return {.verdict = Verdict::ok, .errors = kernel.errors};
}

Confirmation race(Verifier& verifier, const Race& order, std::uint64_t seed) {
  Confirmation result;
  result.judgement = verdict_of([&] {
    ProgramUnderTest challenger{verifier.load(order.challenger)};
    result = time_field(verifier, {challenger, &order.champion}, seed);
    return result.judgement;
  });
  return result;
}

Confirmation check_export(Device& device, const CheckExport& order, const WorkerLimits& limits,
                          std::uint64_t seed) {
  TruthCache truths;
  Verifier verifier(device, truths, order.compiled, limits);
  const std::vector<Check> failed{{"export", CheckOutcome::failed}};
  try {
    ProgramUnderTest exported{device.load_export(order.library, limits)};
    for (const InputSet& set : every_set(order.compiled.problem, seed)) {
      truths.shrink_to(0);
      verifier.verify(exported, set);
    }
    Confirmation result = time_field(verifier, {exported}, seed);
    result.crowned = false;
    result.checks = {{"families", CheckOutcome::passed}, {"export", CheckOutcome::passed}};
    exported.program.reset();  // on a GPU it holds a process, with memory of its own
    result.checks.push_back(check_repeated_calls(device, verifier, order.library, limits, seed));
    return result;
  } catch (const Rejected& rejected) {
    return {.judgement = rejected.judgement, .checks = failed};
  } catch (const Fault& fault) {
    return {.judgement = rejection(fault.verdict(), fault.what()), .checks = failed};
  }
}

}  // namespace kevo::gpu
