#include "evo/search/tuning_queue.hpp"

#include <algorithm>

#include "evo/search/parameters.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_jobs = 12;
constexpr double max_effort = 400;

/// The effort at which the job stops. It grows while tuning pays.
double allowance(const TuningJob& job, double best_ms, bool unhurried) {
  const double unit = std::clamp(3.0 * static_cast<double>(job.tuner.knobs.size()), 6.0, 20.0);
  const double lag = job.best_ms / best_ms;
  double units = job.young ? 1 : 0;
  if (lag < 2) units = 1;
  if (lag < 1.25) units = 2;
  if (lag < 1.05) units = 3;
  const double limit = unit * units * (unhurried ? 3 : 1);
  return std::min({job.last_gain + limit, 3 * limit, max_effort});
}

}  // namespace

double TuningJob::effort() const {
  return static_cast<double>(tuner.tried()) - 0.7 * static_cast<double>(tuner.failed.size());
}

void TuningQueue::open(const Kernel& kernel, double time_ms, bool young, double best_ms) {
  const Id source = source_id(kernel);
  if (std::ranges::count(jobs, source, &TuningJob::source) != 0) return;
  TuningJob job{.source = source,
                .kernel = kernel.id,
                .tuner = {.knobs = parse_knobs(kernel.candidate.source)},
                .best_ms = time_ms,
                .young = young};
  job.tuner.record(kernel.candidate.knobs, time_ms);
  if (job.tuner.exhausted()) return;
  jobs.push_back(std::move(job));
  if (jobs.size() <= max_jobs) return;
  jobs.erase(std::ranges::max_element(jobs, {}, [&](const TuningJob& each) {
    const bool is_done =
        each.tuner.pending.empty() &&
        (each.tuner.exhausted() || each.effort() >= allowance(each, best_ms, unhurried));
    const bool is_owed = each.young && each.effort() < allowance(each, each.best_ms / 2, false);
    return std::tuple(is_done, !is_owed, each.best_ms);
  }));
}

void TuningQueue::record(const Kernel& kernel, std::optional<double> time_ms) {
  const auto job = std::ranges::find(jobs, source_id(kernel), &TuningJob::source);
  if (job == jobs.end()) return;
  job->tuner.record(kernel.candidate.knobs, time_ms);
  if (!time_ms) return;
  if (*time_ms * search_parameters.clear_gain < job->best_ms) job->last_gain = job->effort();
  job->best_ms = std::min(job->best_ms, *time_ms);
}

TuningJob* TuningQueue::most_deserving(double best_ms) {
  TuningJob* chosen = nullptr;
  double min_progress = 1;
  for (TuningJob& job : jobs) {
    const double allowed = allowance(job, best_ms, unhurried);
    if (job.tuner.exhausted() || job.effort() >= min_progress * allowed) continue;
    min_progress = job.effort() / allowed;
    chosen = &job;
  }
  return chosen;
}

}  // namespace kevo
