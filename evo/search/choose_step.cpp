// Chooses the next step: a problem, an island, a parent and an operation.
#include <algorithm>
#include <utility>

#include "evo/search/effort.hpp"
#include "evo/search/parameters.hpp"
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

struct StepTarget {
  const std::string& problem;
  ProblemSearch& search;
  int index;
  Island& island;
};

Step start_waiting_suggestion(SearchState& state, const std::vector<std::string>& problems,
                              const Models& models, Timestamp now) {
  for (const std::string& problem : problems) {
    const auto waiting = state.saved.suggestions.find(problem);
    if (waiting == state.saved.suggestions.end()) continue;
    const std::optional<Idea> idea = state.archive.idea(waiting->second.front());
    Step step = idea ? start_suggestion(state, *idea, models, now) : Step{};
    if (idea && step.empty()) continue;
    waiting->second.erase(waiting->second.begin());
    if (waiting->second.empty()) state.saved.suggestions.erase(waiting);
    if (!step.empty()) return step;
  }
  return {};
}

Step start_deferred_repairs(SearchState& state, const std::vector<std::string>& problems,
                            const Models& models, Timestamp now) {
  Step step;
  for (const std::string& problem : problems) {
    ProblemSearch* search = state.entered(problem);
    if (search == nullptr) continue;
    for (const DeferredRepair& repair : std::exchange(search->deferred_repairs, {})) {
      std::optional<Kernel> kernel = state.archive.kernel(repair.kernel);
      if (!kernel) continue;
      kernel->repairs = repair.repairs;
      ask_to_repair_kernel(state, *kernel, repair.feedback, models, now, step);
    }
  }
  return step;
}

std::optional<std::string> choose_problem(SearchState& state,
                                          const std::vector<std::string>& problems, Timestamp now) {
  std::vector<std::string> ready;
  for (const std::string& problem : problems) {
    if (state.entered(problem) != nullptr && has_start(state, problem, now))
      ready.push_back(problem);
  }
  if (ready.empty()) return std::nullopt;
  return ready[state.saved.random.weighted(effort_weights(state, ready))];
}

/// Whether the best kernel is a recent gain that has hardly been built on.
bool is_on_a_run(const ProblemSearch& search) {
  const Island& leading = search.islands[search.leader()];
  const int recent = search_parameters.recent_steps;
  return leading.steps_without_gain < recent && leading.elites.front().children < recent;
}

std::size_t choose_island(const ProblemSearch& search, Random& random) {
  std::vector<double> weights;
  for (std::size_t index = 0; index < search.islands.size(); ++index) {
    const double weight = index == search.leader() ? search_parameters.leader_weight : 1;
    weights.push_back(search.islands[index].elites.empty() ? 0 : weight);
  }
  return random.weighted(weights);
}

Step start_afresh(SearchState& state, const StepTarget& target, const Models& models,
                  Timestamp now) {
  const Member reference = target.search.reference.value_or(Member{});
  target.island.count_child(reference.source);
  Step step;
  ask_for_ideas(state, target.problem, reference.kernel, target.index,
                {.operation = Operation::fresh}, models, now, step);
  return step;
}

/// `young` is the lineage that the step is owed to, if any.
Step breed(SearchState& state, const StepTarget& target, const Member& parent,
           ProtectedLineage* young, const Models& models, Timestamp now) {
  Random& random = state.saved.random;
  Island& island = target.island;
  const std::optional<Member>& reference = target.search.reference;
  const bool is_reference = reference && parent.source == reference->source;
  if (is_reference || (young == nullptr && random.chance(search_parameters.fresh_share))) {
    return start_afresh(state, target, models, now);
  }
  PromptNotes notes;
  if (const ProtectedLineage* own = island.lineage_of(parent.source)) notes.lineage = own->id;
  if (young != nullptr) --young->tries;
  island.count_child(parent.source);
  ++target.search.steps_by_row[parent.cell.row];
  Step step;
  ask_for_ideas(state, target.problem, parent.kernel, target.index, notes, models, now, step);
  return step;
}

Step next_round(SearchState& state, const std::vector<std::string>& problems, const Models& models,
                Timestamp now) {
  Step initial = start_initial_round(state, problems, models, now);
  if (!initial.empty() || !can_ask(models, PromptKind::ideas)) return initial;

  const std::optional<std::string> problem = choose_problem(state, problems, now);
  if (!problem) return {};
  ProblemSearch& search = state.search_of(*problem);
  Random& random = state.saved.random;
  const bool presses_on = is_on_a_run(search) && random.chance(search_parameters.exploit_share);
  const std::size_t index = presses_on ? search.leader() : choose_island(search, random);
  search.refresh(index, now);
  const StepTarget target{*problem, search, static_cast<int>(index), search.islands[index]};
  if (presses_on) return breed(state, target, target.island.elites.front(), nullptr, models, now);
  ProtectedLineage* young =
      random.chance(search_parameters.protected_share) ? target.island.choose_protected() : nullptr;
  const Member parent = young != nullptr ? young->best : target.island.choose_parent(random);
  return breed(state, target, parent, young, models, now);
}

}  // namespace

Step propose_step(SearchState& state, std::vector<std::string> problems, const Models& models,
                  const SpendingRules& rules, Timestamp now) {
  if (!can_ask(models, PromptKind::code)) return {};
  Step step = start_waiting_suggestion(state, problems, models, now);
  if (step.empty()) step = start_deferred_repairs(state, problems, models, now);
  if (!step.empty()) return step;
  std::erase_if(problems, [&](const std::string& problem) {
    return backoff_of(state, problem, rules, now).waits;
  });
  step = next_round(state, problems, models, now);
  if (!step.prompts.empty()) state.search_of(step.prompts[0].problem).gains.note_round(rules, now);
  return step;
}

Step start_suggestion(SearchState& state, Idea idea, const Models& models, Timestamp now) {
  const ProblemSearch* search = state.entered(idea.problem);
  if (search == nullptr || !search->best() || !can_ask(models, PromptKind::code)) return {};
  idea.parent_kernel = search->best()->kernel;
  idea.island = static_cast<int>(search->leader());
  Step step;
  ask_for_code(state, idea, models, now, step);
  return step;
}

}  // namespace kevo
