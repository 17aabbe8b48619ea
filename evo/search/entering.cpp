// Starts or resumes a problem's campaign.
#include <algorithm>

#include "evo/search/recent.hpp"
#include "evo/search/workshop.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_contexts = 3;
constexpr std::size_t max_returning = 6;  // from each island
constexpr std::size_t max_ranked_contexts = 8;

void add_once(Step& step, Kernel kernel) {
  if (std::ranges::count(step.kernels, kernel.id, &Kernel::id) == 0) {
    step.kernels.push_back(std::move(kernel));
  }
}

std::vector<Id> best_kernels(const Campaign& campaign) {
  std::vector<Id> found;
  if (campaign.contest.champion) found.push_back(campaign.contest.champion->kernel);
  for (const CaseContest& each : campaign.contest.cases) {
    if (each.holder) found.push_back(each.holder->entrant.kernel);
  }
  for (const Island& island : campaign.islands) {
    for (std::size_t rank = 0; rank < std::min(max_returning, island.elites.size()); ++rank) {
      found.push_back(island.elites[rank].kernel);
    }
  }
  // A campaign that ended before these were judged passes them on.
  if (found.size() < max_returning) {
    found.insert(found.end(), campaign.returning.begin(), campaign.returning.end());
  }
  return found;
}

void add_returning(const Workshop& shop, const std::vector<Id>& ids, Campaign& campaign,
                   Step& step) {
  for (const Id& id : ids) {
    std::optional<Kernel> kernel = shop.memory.kernel(id);
    if (!kernel || kernel->origin == Origin::reference || contains(campaign.returning, id))
      continue;
    campaign.returning.push_back(id);
    add_once(step, std::move(*kernel));
  }
}

/// The last campaign's best kernels are judged at once, and all the others as time allows.
void inherit(const Workshop& shop, const Campaign& last, Campaign& campaign, Timestamp now,
             Step& step) {
  if (last.target != campaign.target) return;
  campaign.returning.clear();
  std::vector<Id> best = best_kernels(last);
  std::erase_if(
      best, [&](const Id& id) { return shop.memory.judgement(campaign.context, id).has_value(); });
  add_returning(shop, best, campaign, step);
  std::vector<Id> contexts = last.rejudging.contexts;
  contexts.insert(contexts.begin(), last.context);
  std::erase(contexts, campaign.context);
  contexts.resize(std::min(contexts.size(), max_ranked_contexts));
  campaign.rejudging = {.active = true, .began = now, .contexts = std::move(contexts)};
}

/// Makes the context's campaign the problem's current one.
void switch_context(Workshop& shop, const Problem& problem, const Id& context, Timestamp now,
                    Step& step) {
  std::vector<Campaign>& campaigns = shop.saved.campaigns[problem.name];
  Campaign campaign{.context = context, .target = problem.target};
  const auto known = std::ranges::find(campaigns, context, &Campaign::context);
  const bool resumes = known != campaigns.end();
  if (resumes) {
    campaign = std::move(*known);
    campaigns.erase(known);
  }
  if (problem.has_reference() && (!resumes || !campaign.awaited_reference.empty())) {
    step.kernels.push_back(make_kernel(problem.name, problem.reference(), Origin::reference, now));
    campaign.awaited_reference = step.kernels.back().id;
  }
  if (!campaigns.empty()) inherit(shop, campaigns.back(), campaign, now, step);
  if (!resumes) {
    // The archive remembers a context for longer than the search does.
    const Page fastest = shop.memory.fastest_kernels(problem.name, context, max_returning, {});
    add_returning(shop, fastest.ids, campaign, step);
  }
  remember(campaigns, std::move(campaign), max_contexts);
}

void add_new_seeds(const Problem& problem, Campaign& campaign, Timestamp now, Step& step) {
  std::vector<Id> present;
  for (const auto& [path, source] : problem.files) {
    if (!path.starts_with("seeds/") || !path.ends_with(problem.source_extension())) continue;
    Kernel seed = make_kernel(problem.name, source, Origin::seed, now);
    present.push_back(seed.id);
    if (!contains(campaign.seeds, seed.id)) add_once(step, std::move(seed));
  }
  campaign.seeds = std::move(present);
}

}  // namespace

Step enter_problem(Workshop& shop, const Problem& problem, const Validation& validation,
                   std::optional<bool> seeds, Timestamp now) {
  const Id context = context_id(problem, validation.environment);
  std::vector<Campaign>& campaigns = shop.saved.campaigns[problem.name];
  const bool seeded =
      seeds.value_or(campaigns.empty() ? shop.settings.seeds : campaigns.back().seeded);
  Step step;
  if (campaigns.empty() || campaigns.back().context != context) {
    switch_context(shop, problem, context, now, step);
  }
  Campaign& campaign = campaigns.back();
  campaign.seeded = seeded;
  if (problem.cases.size() > 1) campaign.contest.cases.resize(problem.cases.size());
  campaign.resize(static_cast<std::size_t>(shop.settings.islands));
  if (seeded) add_new_seeds(problem, campaign, now, step);
  shop.assignments.insert_or_assign(problem.name, ProblemInfo{problem, validation});
  return step;
}

Kernel make_kernel(const std::string& problem, const std::string& source, Origin origin,
                   Timestamp now, const KnobValues& preferred) {
  Kernel kernel{
      .problem = problem, .candidate = {.source = source}, .origin = origin, .created = now};
  try {
    kernel.candidate.knobs = choose_knobs(parse_knobs(source), preferred);
  } catch (const Error&) {
    // The judge rejects a malformed knob line, and that verdict is archived like any other.
    kernel.candidate.knobs.clear();
  }
  kernel.id = kernel_id(problem, kernel.candidate);
  return kernel;
}

Kernel make_variant(const Kernel& kernel, KnobValues knobs, Timestamp now) {
  Kernel variant = kernel;
  variant.candidate.knobs = std::move(knobs);
  variant.id = kernel_id(kernel.problem, variant.candidate);
  variant.origin = Origin::tuner;
  variant.parents = {kernel.id};
  variant.created = now;
  return variant;
}

}  // namespace kevo
