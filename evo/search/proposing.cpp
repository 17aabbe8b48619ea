// Chooses the next step: a problem, an island, a parent and an operation.
#include <algorithm>
#include <cmath>

#include "evo/search/history.hpp"
#include "evo/search/workshop.hpp"

namespace kevo {
namespace {

/// How often a young lineage that is owed a try gets the step.
constexpr double young_share = 0.4;
/// A crossover's second parent is at most this much slower than its first.
constexpr double partner_lag = 2;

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
    if (campaign == nullptr || !campaign->best() || now < campaign->resting_until) continue;
    ready.push_back(&problem);
    weights.push_back(shop.saved.problems.weight(problem) * campaign->headroom());
  }
  return ready.empty() ? nullptr : ready[shop.saved.random.weighted(weights)];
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
std::optional<Idea> choose_cargo(Workshop& shop, const Campaign& campaign, const Kernel& parent) {
  const History history = history_of(parent, campaign, shop.memory);
  std::vector<Idea> cargo;
  std::vector<double> weights;
  for (const ProvenIdea& proven : shop.saved.proven) {
    if (proven.target != campaign.target) continue;
    std::optional<Idea> idea = shop.memory.idea(proven.idea);
    if (!idea || !has_worked(*idea) || history.has_seen(idea->text)) continue;
    const double nearness = idea->problem == parent.problem ? 3 : 1;
    weights.push_back(nearness * std::log(std::min(*idea->gain, 2.0)));
    cargo.push_back(std::move(*idea));
  }
  if (cargo.empty()) return std::nullopt;
  return cargo[shop.saved.random.weighted(weights)];
}

Operation choose_operation(const Campaign& campaign, Random& random) {
  constexpr std::array<std::pair<Operation, double>, 4> priors{{{Operation::refine, 6},
                                                                {Operation::crossover, 1},
                                                                {Operation::fresh, 1},
                                                                {Operation::carry, 3}}};
  std::vector<double> weights;
  weights.reserve(priors.size());
  for (const auto& [operation, prior] : priors) {
    weights.push_back(prior * campaign.operations.weight(std::string(name_of(operation))));
  }
  return priors[random.weighted(weights)].first;
}

Step carry(Workshop& shop, const Site& site, const Idea& cargo, const Kernel& parent,
           const Id& lineage, const Models& models, Timestamp now) {
  const Idea idea{.id = shop.new_id(),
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

Step breed(Workshop& shop, const Site& site, const Models& models, Timestamp now) {
  Random& random = shop.saved.random;
  const YoungLineage* young = random.chance(young_share) ? site.island.choose_young() : nullptr;
  Member parent = young != nullptr ? young->best : site.island.choose_parent(random);
  PromptNotes notes;
  if (young == nullptr) notes.operation = choose_operation(site.campaign, random);
  if (const YoungLineage* own = site.island.lineage_of(parent.source)) notes.lineage = own->id;

  const std::optional<Member>& reference = site.campaign.reference;
  if (reference && (notes.operation == Operation::fresh || parent.source == reference->source)) {
    parent = *reference;
    notes = {.operation = Operation::fresh};
  } else if (notes.operation == Operation::fresh) {
    notes.operation = Operation::refine;
  }
  const Kernel kernel = shop.kernel(parent.kernel);
  if (notes.operation == Operation::carry) {
    if (const auto cargo = choose_cargo(shop, site.campaign, kernel)) {
      return carry(shop, site, *cargo, kernel, notes.lineage, models, now);
    }
    notes.operation = Operation::refine;
  }
  if (notes.operation == Operation::crossover) {
    const std::optional<Member> partner = choose_partner(site.campaign, parent, random);
    notes.partner = partner ? partner->kernel : Id{};
    if (!partner) notes.operation = Operation::refine;
  }
  site.island.count_child(parent.source);
  Step step;
  ask_for_ideas(shop, kernel, site.index, notes, models, now, step);
  return step;
}

}  // namespace

Step propose_step(Workshop& shop, const std::vector<std::string>& problems, const Models& models,
                  Timestamp now) {
  if (!can_ask(models, PromptKind::code)) return {};
  Step suggested = start_waiting_suggestion(shop, problems, models, now);
  if (!suggested.empty() || !can_ask(models, PromptKind::ideas)) return suggested;

  const std::string* problem = choose_problem(shop, problems, now);
  if (problem == nullptr) return {};
  Campaign& campaign = shop.campaign(*problem);
  const std::size_t index = choose_island(campaign, shop.saved.random);
  campaign.refresh(index, now);
  const Site site{*problem, campaign, static_cast<int>(index), campaign.islands[index]};
  return breed(shop, site, models, now);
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
