// What the device does while no new kernel waits: it tunes knobs, and judges old kernels again.
#include <algorithm>

#include "evo/search/effort.hpp"
#include "evo/search/parameters.hpp"
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

Step rejudge(SearchState& state, const std::vector<std::string>& problems) {
  std::vector<const std::string*> behind;
  for (const std::string& problem : problems) {
    const ProblemSearch* search = state.entered(problem);
    if (search != nullptr && search->rejudging.active) behind.push_back(&problem);
  }
  while (!behind.empty()) {
    const std::size_t index = state.saved.random.below(behind.size());
    const std::string& problem = *behind[index];
    ProblemSearch& search = state.search_of(problem);
    if (auto kernel =
            search.rejudging.next(problem, search.context, search.returning, state.archive)) {
      return {.jobs = {{std::move(*kernel), Purpose::rejudge}}};
    }
    behind.erase(behind.begin() + static_cast<std::ptrdiff_t>(index));
  }
  return {};
}

Step tune(SearchState& state, const std::vector<std::string>& problems, Timestamp now) {
  std::vector<TuningJob*> jobs;
  std::vector<std::string> tunable;
  for (const std::string& problem : problems) {
    ProblemSearch* search = state.entered(problem);
    if (search == nullptr || !search->best()) continue;
    if (TuningJob* job = search->tuning.most_deserving(search->best()->time_ms)) {
      jobs.push_back(job);
      tunable.push_back(problem);
    }
  }
  if (jobs.empty()) return {};
  Random& random = state.saved.random;
  TuningJob& job = *jobs[random.weighted(effort_weights(state, tunable))];
  const Kernel kernel = state.kernel(job.kernel);
  return {.jobs = {{make_variant(kernel, job.tuner.next(random).value(), now), Purpose::tune}}};
}

}  // namespace

Step find_spare_work(SearchState& state, const std::vector<std::string>& problems, Timestamp now) {
  const bool is_behind = std::ranges::any_of(problems, [&](const std::string& problem) {
    const ProblemSearch* search = state.entered(problem);
    return search != nullptr && search->rejudging.active;
  });
  Step step;
  if (is_behind && state.saved.random.chance(search_parameters.rejudging_share))
    step = rejudge(state, problems);
  if (step.empty()) step = tune(state, problems, now);
  return step.empty() ? rejudge(state, problems) : step;
}

}  // namespace kevo
