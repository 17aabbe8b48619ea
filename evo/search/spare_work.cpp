// What the device does while no new kernel waits: it tunes knobs, and judges old kernels again.
#include <algorithm>

#include "evo/search/workshop.hpp"

namespace kevo {
namespace {

/// While there is tuning to do as well. Neither may starve the other: both can last all night.
constexpr double rejudging_share = 0.25;

Step rejudge(Workshop& shop, const std::vector<std::string>& problems) {
  std::vector<const std::string*> behind;
  for (const std::string& problem : problems) {
    const Campaign* campaign = shop.entered(problem);
    if (campaign != nullptr && campaign->rejudging.active) behind.push_back(&problem);
  }
  while (!behind.empty()) {
    const std::size_t index = shop.saved.random.below(behind.size());
    const std::string& problem = *behind[index];
    Campaign& campaign = shop.campaign(problem);
    if (auto kernel =
            campaign.rejudging.next(problem, campaign.context, campaign.returning, shop.memory)) {
      kernel->origin = Origin::tuner;  // it waits as a variant does; the archive keeps the true one
      return {.kernels = {std::move(*kernel)}};
    }
    behind.erase(behind.begin() + static_cast<std::ptrdiff_t>(index));
  }
  return {};
}

Step tune(Workshop& shop, const std::vector<std::string>& problems, Timestamp now) {
  std::vector<TuningJob*> jobs;
  std::vector<double> weights;
  for (const std::string& problem : problems) {
    Campaign* campaign = shop.entered(problem);
    if (campaign == nullptr || !campaign->best()) continue;
    if (TuningJob* job = campaign->tuning.most_deserving(campaign->best()->time_ms)) {
      jobs.push_back(job);
      weights.push_back(campaign->headroom());
    }
  }
  if (jobs.empty()) return {};
  Random& random = shop.saved.random;
  TuningJob& job = *jobs[random.weighted(weights)];
  const Kernel kernel = shop.kernel(job.kernel);
  return {.kernels = {make_variant(kernel, job.tuner.next(random).value(), now)}};
}

}  // namespace

Step find_spare_work(Workshop& shop, const std::vector<std::string>& problems, Timestamp now) {
  const bool is_behind = std::ranges::any_of(problems, [&](const std::string& problem) {
    const Campaign* campaign = shop.entered(problem);
    return campaign != nullptr && campaign->rejudging.active;
  });
  Step step;
  if (is_behind && shop.saved.random.chance(rejudging_share)) step = rejudge(shop, problems);
  if (step.empty()) step = tune(shop, problems, now);
  return step.empty() ? rejudge(shop, problems) : step;
}

}  // namespace kevo
