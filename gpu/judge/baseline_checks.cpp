#include "gpu/judge/baseline_checks.hpp"

#include <fmt/format.h>

#include "gpu/judge/race.hpp"
#include "gpu/judge/statistics.hpp"
#include "gpu/judge/throttling.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// A program's median time in each of the cases that `label` covers, and 0 in the others.
std::vector<double> case_times(Verifier& verifier, Program& program,
                               const std::vector<InputSet>& timed, const BaselineTime& label) {
  const auto held = verifier.device().lock.for_timing();
  std::vector<double> times(timed.size());
  ThrottleWatch watch(verifier.device(), 0.5);
  for (std::size_t c = 0; c < timed.size(); ++c) {
    if (!label.covers(c)) continue;
    const Deadline enough = seconds_from_now(0.5);
    std::vector<double> samples;
    while (samples.size() < 3 || (samples.size() < 40 && Clock::now() < enough)) {
      const double ms = verifier.sample_unchecked(program, timed[c]);
      if (!watch.must_repeat()) samples.push_back(ms);
    }
    times[c] = median(samples);
  }
  return times;
}

double weighted_time(const Problem& problem, const std::vector<double>& times,
                     const BaselineTime& label) {
  double sum = 0;
  double total_weight = 0;
  for (std::size_t c = 0; c < times.size(); ++c) {
    sum += problem.cases[c].weight * times[c];
    if (label.covers(c)) total_weight += problem.cases[c].weight;
  }
  return sum / total_weight;
}

std::string would_not_pass(const Baseline& baseline, const std::string& failure) {
  return fmt::format("the baseline, {}, would not pass as a kernel {}", baseline.label.name,
                     failure);
}

/// Those of `sets` that have the sizes of one of the baseline's cases, and are or are not timed.
std::vector<InputSet> sets_for(const Problem& problem, const Baseline& baseline,
                               std::vector<InputSet> sets, bool plain) {
  std::erase_if(sets, [&](const InputSet& set) {
    for (std::size_t c = 0; c < problem.cases.size(); ++c) {
      const Case& each = problem.cases[c];
      if (baseline.label.covers(c) && each.dims == set.values.dims &&
          each.scalars == set.values.scalars)
        return set.is_plain() != plain;
    }
    return true;
  });
  return sets;
}

void check_raced_baseline(Verifier& verifier, Baseline& baseline, const std::vector<InputSet>& sets,
                          Validation& validation) {
  const Problem& problem = verifier.problem();
  ProgramUnderTest tested{std::move(baseline.program)};
  if (const auto failure =
          first_failure(verifier, tested, sets_for(problem, baseline, sets, true))) {
    validation.warnings.push_back(would_not_pass(baseline, *failure));
    return;
  }
  for (const InputSet& set : sets_for(problem, baseline, sets, false)) {
    verifier.truth(set);  // the reference's failure is an error
    std::optional<std::string> failure;
    try {
      failure = first_failure(verifier, tested, {set});
    } catch (const Error& error) {
      failure = fmt::format("on {}: {}", describe_set(problem, set), error.what());
    }
    if (!failure) continue;
    validation.notes.push_back(would_not_pass(baseline, shortened(*failure, 200)));
    return;
  }
}

}  // namespace

std::optional<std::string> first_failure(Verifier& verifier, ProgramUnderTest& tested,
                                         const std::vector<InputSet>& sets) {
  tested.obeys_rules = false;
  try {
    for (const InputSet& set : sets) verifier.verify(tested, set);
    return std::nullopt;
  } catch (const Rejected& rejected) {
    return rejected.judgement.reason;
  }
}

double median_time(Verifier& verifier, Program& program, const std::vector<InputSet>& timed) {
  const BaselineTime every_case;
  return weighted_time(verifier.problem(), case_times(verifier, program, timed, every_case),
                       every_case);
}

void time_baselines(Verifier& verifier, const std::vector<Baseline>& baselines,
                    const std::vector<InputSet>& timed, Validation& validation) {
  std::vector<std::vector<double>> times;
  for (BaselineTime& label : validation.baselines) {
    times.push_back(case_times(verifier, *baselines[times.size()].program, timed, label));
    label.time_ms = weighted_time(verifier.problem(), times.back(), label);
  }
  const std::vector<std::size_t> fastest =
      fastest_baselines(validation.baselines, timed.size(),
                        [&](std::size_t b, std::size_t c) { return times[b][c]; });
  std::vector<double> to_beat(timed.size());
  for (std::size_t c = 0; c < timed.size(); ++c) to_beat[c] = times[fastest[c]][c];
  validation.baseline = name_of_fastest(validation.baselines, fastest);
  validation.baseline_ms = weighted_time(verifier.problem(), to_beat, BaselineTime());
}

void check_main_baseline(Verifier& verifier, std::vector<Baseline>& baselines,
                         const std::vector<InputSet>& sets, Validation& validation) {
  std::optional<std::size_t> fastest;
  for (std::size_t b = 0; b < baselines.size(); ++b) {
    if (baselines[b].only_raced) continue;
    if (!fastest || validation.baselines[b].time_ms < validation.baselines[*fastest].time_ms)
      fastest = b;
  }
  if (!fastest) return;
  ProgramUnderTest tested{std::move(baselines[*fastest].program)};
  if (const auto failure = first_failure(verifier, tested, sets)) {
    validation.warnings.push_back(would_not_pass(baselines[*fastest], *failure));
  }
}

void check_raced_baselines(Verifier& verifier, std::vector<Baseline>& baselines,
                           const std::vector<InputSet>& sets, Validation& validation) {
  for (Baseline& baseline : baselines) {
    if (baseline.only_raced && verifier.device().is_usable())
      check_raced_baseline(verifier, baseline, sets, validation);
  }
}

}  // namespace kevo::gpu
