#include "gpu/judge/screening.hpp"

#include "gpu/judge/bottleneck.hpp"
#include "gpu/judge/statistics.hpp"
#include "gpu/judge/throttling.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

/// `best_ms` is 0 where there is no time to beat.
std::vector<double> take_samples(Verifier& verifier, ProgramUnderTest& tested, const InputSet& set,
                                 double best_ms) {
  constexpr std::size_t for_the_hopeless = 3;
  // A batch is already the mean of many calls, and takes far longer to set up than to run.
  const std::size_t for_contenders = verifier.calls_in_sample(set) > 1 ? 5 : 15;
  const Deadline enough = seconds_from_now(1);
  std::vector<double> samples;
  ThrottleWatch watch(verifier.device(), 0.2);
  while (samples.size() < for_contenders) {
    const double ms = verifier.sample(tested, set);
    if (watch.must_repeat()) continue;
    samples.push_back(ms);
    if (samples.size() < for_the_hopeless) continue;
    const bool hopeless = best_ms > 0 && quantile(samples, 0) > 1.25 * best_ms;
    if (hopeless || Clock::now() > enough) break;
  }
  return samples;
}

}  // namespace

Measurement measurement_from(const std::vector<Case>& cases,
                             const std::vector<std::vector<double>>& samples) {
  Measurement measurement;
  double total_weight = 0;
  for (std::size_t c = 0; c < cases.size(); ++c) {
    const double middle = median(samples[c]);
    const double spread = (quantile(samples[c], 0.75) - quantile(samples[c], 0.25)) / middle;
    measurement.case_times_ms.push_back(middle);
    measurement.time_ms += cases[c].weight * middle;
    measurement.samples += static_cast<int>(samples[c].size());
    measurement.spread = std::max(measurement.spread, spread);
    total_weight += cases[c].weight;
  }
  measurement.time_ms /= total_weight;
  return measurement;
}

Judgement screen(Verifier& verifier, ProgramUnderTest& tested, const Measure& order,
                 std::uint64_t seed) {
  const Problem& problem = verifier.problem();
  const std::vector<InputSet> timed = timed_sets(problem, seed);
  Judgement judgement{.verdict = Verdict::ok};

  auto start = Clock::now();
  // The plainest inputs first: a fault is easiest to understand there.
  for (const InputSet& set : timed) verifier.verify(tested, set);
  for (const InputSet& set : screening_sets(problem, order.extra_families, seed)) {
    verifier.verify(tested, set);
  }
  if (order.every_family) {
    for (const InputSet& set : new_source_sets(problem, *tested.program, seed)) {
      if (!tested.verified.contains(set.key(problem))) verifier.verify(tested, set);
    }
  }
  judgement.stage_ms["verify"] = ms_since(start);

  const auto held = verifier.device().lock.for_timing();
  start = Clock::now();
  std::vector<std::vector<double>> samples;
  samples.reserve(timed.size());
  for (const InputSet& set : timed) {
    samples.push_back(take_samples(verifier, tested, set, timed.size() == 1 ? order.best_ms : 0));
  }
  judgement.stage_ms["time"] = ms_since(start);

  judgement.errors = tested.errors;
  judgement.measurement = measurement_from(problem.cases, samples);
  judgement.measurement->resources = tested.program->resources();
  explain_measurement(*judgement.measurement, problem, order.compiled.environment, {order.best_ms});
  return judgement;
}

Judgement screen_case(Verifier& verifier, ProgramUnderTest& tested, const Measure& order,
                      std::uint64_t seed) {
  const auto index = static_cast<std::size_t>(order.only_case.value());
  const InputSet set = timed_sets(verifier.problem(), seed).at(index);
  verifier.verify(tested, set);
  Problem narrowed = verifier.problem();
  narrowed.cases = {set.values};
  narrowed.cases[0].weight = 1;
  const auto held = verifier.device().lock.for_timing();
  Measurement measurement =
      measurement_from(narrowed.cases, {take_samples(verifier, tested, set, 0)});
  measurement.resources = tested.program->resources();
  explain_measurement(measurement, narrowed, order.compiled.environment);
  return {.verdict = Verdict::ok, .measurement = std::move(measurement)};
}

}  // namespace kevo::gpu
