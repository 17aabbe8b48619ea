// Chooses the next step: a problem, an island, a parent and an operation.
#include <algorithm>
#include <cmath>

#include "evo/search/history.hpp"
#include "evo/search/workshop.hpp"

namespace kevo {
namespace {

/// How often the step goes straight to the best kernel while that keeps changing.
constexpr double run_share = 0.8;
/// How often, of the other steps, one goes to a young lineage that is owed a try.
constexpr double young_share = 0.5;
/// A crossover's second parent is at most this much slower than its first.
constexpr double partner_lag = 2;
constexpr double large_gain = 0.1;

struct Site {
  const std::string& problem;
  Campaign& campaign;
  int index;
  Island& island;
};

Step start_waiting_suggestion(Workshop& shop, const std::vector<std::string>& problems,
                              const Models& models, Timestamp now) {
  for (const std::string& problem : problems) {
    const auto waiting = shop.saved.suggestions.find(problem);
    if (waiting == shop.saved.suggestions.end()) continue;
    const std::optional<Idea> idea = shop.memory.idea(waiting->second.front());
    Step step = idea ? start_suggestion(shop, *idea, models, now) : Step{};
    if (idea && step.empty()) continue;
    waiting->second.erase(waiting->second.begin());
    if (waiting->second.empty()) shop.saved.suggestions.erase(waiting);
    if (!step.empty()) return step;
  }
  return {};
}

const std::string* choose_problem(Workshop& shop, const std::vector<std::string>& problems,
                                  Timestamp now) {
  std::vector<const std::string*> ready;
  std::vector<double> weights;
  for (const std::string& problem : problems) {
    const Campaign* campaign = shop.entered(problem);
    if (campaign == nullptr || now < campaign->resting_until) continue;
    if (!is_opened(shop, problem, now)) continue;
    ready.push_back(&problem);
    weights.push_back(shop.saved.problems.weight(problem) * campaign->headroom());
  }
  return ready.empty() ? nullptr : ready[shop.saved.random.weighted(weights)];
}

/// Whether the best kernel is a recent gain that has hardly been built on.
bool is_on_a_run(const Campaign& campaign) {
  const Island& leading = campaign.islands[campaign.leader()];
  return leading.steps_without_gain < 2 && leading.elites.front().children < 2;
}

std::size_t choose_island(const Campaign& campaign, Random& random) {
  std::vector<double> weights;
  for (std::size_t index = 0; index < campaign.islands.size(); ++index) {
    const double lead = index == campaign.leader() ? 2 : 1;
    const double weight = lead * campaign.island_effort.weight(std::to_string(index));
    weights.push_back(campaign.islands[index].elites.empty() ? 0 : weight);
  }
  return random.weighted(weights);
}

/// A fast elite of another design, from any island.
std::optional<Member> choose_partner(const Campaign& campaign, const Member& parent,
                                     Random& random) {
  std::vector<Member> partners;
  std::vector<double> weights;
  for (const Island& island : campaign.islands) {
    for (const Member& elite : island.elites) {
      const bool is_reference = campaign.reference && elite.source == campaign.reference->source;
      const bool is_kin =
          elite.source == parent.source || (elite.cell == parent.cell && elite.home == parent.home);
      if (is_reference || is_kin || elite.time_ms > partner_lag * parent.time_ms) continue;
      partners.push_back(elite);
      weights.push_back(std::pow(parent.time_ms / elite.time_ms, 4));
    }
  }
  if (partners.empty()) return std::nullopt;
  return partners[random.weighted(weights)];
}

/// An idea that worked elsewhere and is new to the parent's lineage.
struct Cargo {
  Idea idea;
  ProvenIdea* record = nullptr;
  double promise =
      0;  ///< Up to 1, for a large gain on this very problem that has not yet travelled.
};

std::optional<Cargo> best_cargo(Workshop& shop, const Campaign& campaign, const Kernel& parent) {
  const History history = history_of(parent, campaign, shop.memory);
  std::optional<Cargo> best;
  for (ProvenIdea& proven : shop.saved.proven) {
    if (proven.target != campaign.target) continue;
    std::optional<Idea> idea = shop.memory.idea(proven.idea);
    if (!idea || !has_worked(*idea)) continue;
    const double nearness = idea->problem == parent.problem ? 1 : 0.15;
    const double size = std::min(1.0, (*idea->gain - 1) / large_gain);
    const double promise = nearness * size / (1 + proven.journeys);
    if ((best && promise <= best->promise) || history.has_seen(idea->text)) continue;
    best = {std::move(*idea), &proven, promise};
  }
  return best;
}

/// `priors` follows the order of Operation; zero rules one out.
Operation choose_operation(const Campaign& campaign, std::vector<double> priors, Random& random) {
  for (std::size_t i = 0; i < priors.size(); ++i) {
    priors[i] *= campaign.operations.weight(names_of(Operation{}).at(i));
  }
  return static_cast<Operation>(random.weighted(priors));
}

Step carry(Workshop& shop, const Site& site, const Idea& cargo, const Kernel& parent,
           const Id& lineage, const Models& models, Timestamp now) {
  const Idea idea{.id = shop.new_id(site.problem, now),
                  .problem = site.problem,
                  .text = cargo.text,
                  .category = cargo.category,
                  .origin = cargo.origin,
                  .model = cargo.model,
                  .prompt = cargo.prompt,
                  .parents = {cargo.id},
                  .parent_kernel = parent.id,
                  .operation = Operation::carry,
                  .lineage = lineage,
                  .island = site.index,
                  .created = now};
  Step step;
  ask_for_code(shop, idea, {}, models, now, step);
  return step;
}

Step start_afresh(Workshop& shop, const Site& site, const Models& models, Timestamp now) {
  const Member reference = site.campaign.reference.value_or(Member{});
  site.island.count_child(reference.source);
  Step step;
  ask_for_ideas(shop, site.problem, reference.kernel, site.index, {.operation = Operation::fresh},
                models, now, step);
  return step;
}

/// `young` is the lineage that the step is owed to, if any.
Step breed(Workshop& shop, const Site& site, const Member& parent, YoungLineage* young,
           const Models& models, Timestamp now) {
  Random& random = shop.saved.random;
  Island& island = site.island;
  const std::optional<Member>& reference = site.campaign.reference;
  if (reference && parent.source == reference->source) return start_afresh(shop, site, models, now);

  const Kernel kernel = shop.kernel(parent.kernel);
  const std::optional<Cargo> cargo = best_cargo(shop, site.campaign, kernel);
  const std::optional<Member> partner = choose_partner(site.campaign, parent, random);
  // A carried idea costs a fraction of a step, and is how the gains of siblings add up.
  const std::vector<double> priors{6, partner ? 1.0 : 0, young == nullptr ? 1.0 : 0,
                                   cargo ? 20 * cargo->promise : 0};
  PromptNotes notes{.operation = choose_operation(site.campaign, priors, random)};
  if (const YoungLineage* own = island.lineage_of(parent.source)) notes.lineage = own->id;
  if (notes.operation == Operation::fresh) return start_afresh(shop, site, models, now);
  if (notes.operation == Operation::carry) {
    ++cargo->record->journeys;
    return carry(shop, site, cargo->idea, kernel, notes.lineage, models, now);
  }
  if (notes.operation == Operation::crossover) notes.partner = partner->kernel;
  if (young != nullptr) --young->tries;
  island.count_child(parent.source);
  ++site.campaign.steps_by_row[parent.cell.row];
  Step step;
  ask_for_ideas(shop, site.problem, kernel.id, site.index, notes, models, now, step);
  return step;
}

}  // namespace

Step propose_step(Workshop& shop, const std::vector<std::string>& problems, const Models& models,
                  Timestamp now) {
  if (!can_ask(models, PromptKind::code)) return {};
  Step urgent = start_waiting_suggestion(shop, problems, models, now);
  if (urgent.empty()) urgent = open_search(shop, problems, models, now);
  if (!urgent.empty() || !can_ask(models, PromptKind::ideas)) return urgent;

  const std::string* problem = choose_problem(shop, problems, now);
  if (problem == nullptr) return {};
  Campaign& campaign = shop.campaign(*problem);
  Random& random = shop.saved.random;
  const bool presses_on = is_on_a_run(campaign) && random.chance(run_share);
  const std::size_t index = presses_on ? campaign.leader() : choose_island(campaign, random);
  campaign.refresh(index, now);
  const Site site{*problem, campaign, static_cast<int>(index), campaign.islands[index]};
  if (presses_on) return breed(shop, site, site.island.elites.front(), nullptr, models, now);
  YoungLineage* young = random.chance(young_share) ? site.island.choose_young() : nullptr;
  const Member parent = young != nullptr ? young->best : site.island.choose_parent(random);
  return breed(shop, site, parent, young, models, now);
}

Step start_suggestion(Workshop& shop, Idea idea, const Models& models, Timestamp now) {
  const Campaign* campaign = shop.entered(idea.problem);
  if (campaign == nullptr || !campaign->best() || !can_ask(models, PromptKind::code)) return {};
  idea.parent_kernel = campaign->best()->kernel;
  idea.island = static_cast<int>(campaign->leader());
  Step step;
  ask_for_code(shop, idea, {}, models, now, step);
  return step;
}

}  // namespace kevo
