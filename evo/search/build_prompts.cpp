// Gathers what each kind of prompt must say, picks its model, and opens it.
#include <algorithm>

#include "evo/search/history.hpp"
#include "evo/search/parameters.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_trials = 96;
constexpr std::size_t max_deferred_repairs = 4;

/// Null if no model has the role.
const ModelChoice* choose_model(SearchState& state, const Models& models, PromptKind role) {
  const Bandit& bandit = state.bandit_for(role);
  std::vector<const ModelChoice*> able;
  std::vector<double> weights;
  for (const ModelChoice& model : models) {
    if (!contains(model.roles, role)) continue;
    able.push_back(&model);
    weights.push_back(bandit.weight(model.name));
  }
  return able.empty() ? nullptr : able[state.saved.random.weighted(weights)];
}

std::vector<Category> choose_categories(Random& random) {
  std::vector<double> weights(names_of(Category{}).size(), 1);
  std::vector<Category> chosen;
  while (chosen.size() < search_parameters.suggested_categories) {
    const std::size_t index = random.weighted(weights);
    weights[index] = 0;
    chosen.push_back(static_cast<Category>(index));
  }
  return chosen;
}

MeasuredKernel measured_kernel(const SearchState& state, const ProblemSearch& search,
                               const Id& kernel) {
  if (kernel.empty()) return {state.parent(kernel)};
  MeasuredKernel measured{state.parent(kernel), state.measurement(search, kernel)};
  // Only a confirmation runs the profiler.
  const auto standings = state.archive.standings(measured.kernel.problem, search.context);
  const Evidence* confirmed = standings->confirmed(kernel);
  if (confirmed != nullptr && confirmed->outcome()->measurement) {
    measured.measurement = confirmed->outcome()->measurement;
  }
  return measured;
}

PromptInputs inputs_for(const SearchState& state, const ProblemSearch& search, const Id& parent) {
  PromptInputs inputs{.parent = measured_kernel(state, search, parent),
                      .mistakes = search.mistakes};
  if (const auto best = search.best()) inputs.best = measured_kernel(state, search, best->kernel);
  History history = history_of(inputs.parent.kernel, search, state.archive);
  for (const Idea& idea : history.applied) {
    const double baseline_ms = state.problems.at(idea.problem).validation.baseline_ms;
    inputs.applied.push_back(in_context(idea, state.archive, search.context, baseline_ms));
  }
  inputs.tried = std::move(history.tried);
  return inputs;
}

/// Completes `prompt`, which has its problem, kind, idea, kernel and island.
void open(SearchState& state, Prompt prompt, PromptInputs inputs, const PromptNotes& notes,
          const Models& models, Timestamp now, Step& step) {
  const ModelChoice* model = choose_model(state, models, prompt.kind);
  if (model == nullptr) return;
  if (prompt.kind == PromptKind::code) {
    inputs.tool_use = prompt.tool_use = model->tool_use;
    inputs.turns = prompt.turns = model->turns;
  }
  // A conversation needs room to grow.
  const std::int64_t max_tokens =
      model->prompt_tokens / (prompt.tool_use == ToolUse::conversation ? 2 : 1);
  PromptText text =
      state.writer.write(prompt.kind, state.problems.at(prompt.problem), inputs, max_tokens);
  prompt.id = state.new_id(prompt.problem, now);
  prompt.model = model->name;
  prompt.stable = std::move(text.stable);
  prompt.request = std::move(text.request);
  prompt.notes = encode(notes);
  prompt.created = now;
  step.prompts.push_back(std::move(prompt));
}

}  // namespace

bool can_ask(const Models& models, PromptKind role) {
  return std::ranges::any_of(models,
                             [&](const ModelChoice& model) { return contains(model.roles, role); });
}

void ask_for_ideas(SearchState& state, const std::string& problem, const Id& parent, int island,
                   const PromptNotes& notes, const Models& models, Timestamp now, Step& step) {
  const ProblemSearch& search = state.search_of(problem);
  PromptInputs inputs = inputs_for(state, search, parent);
  inputs.ideas = state.settings.ideas;
  inputs.strategy = search.islands.at(island).strategy;
  inputs.categories = choose_categories(state.saved.random);
  open(state, {.problem = problem, .kind = PromptKind::ideas, .kernel = parent, .island = island},
       inputs, notes, models, now, step);
}

void ask_for_code(SearchState& state, const Idea& idea, const Models& models, Timestamp now,
                  Step& step) {
  ProblemSearch& search = state.search_of(idea.problem);
  PromptInputs inputs = inputs_for(state, search, idea.parent_kernel);
  inputs.idea = idea.text;
  inputs.opening = is_initial(idea);
  inputs.branches = inputs.opening ? 1 : state.settings.branches;
  step.ideas.push_back(idea);
  if (!can_ask(models, PromptKind::code)) return;
  remember(search.trials, IdeaTrial{idea.id, source_id(inputs.parent.kernel)}, max_trials);
  for (inputs.branch = 0; inputs.branch < inputs.branches; ++inputs.branch) {
    open(state,
         {.problem = idea.problem,
          .kind = PromptKind::code,
          .idea = idea.id,
          .kernel = idea.parent_kernel,
          .island = idea.island},
         inputs, {}, models, now, step);
  }
}

void ask_to_repair_kernel(SearchState& state, const Kernel& kernel, const std::string& feedback,
                          const Models& models, Timestamp now, Step& step) {
  const std::optional<Idea> idea = state.archive.idea(kernel.idea);
  if (!idea || kernel.model.empty() || kernel.repairs >= state.settings.repairs) return;
  if (!can_ask(models, PromptKind::repair)) {
    return remember(state.search_of(kernel.problem).deferred_repairs,
                    DeferredRepair{kernel.id, kernel.repairs, feedback}, max_deferred_repairs);
  }
  const PromptNotes notes{.repairs = kernel.repairs + 1, .mending = true};
  const PromptInputs inputs{
      .parent = {kernel}, .idea = idea->text, .opening = is_initial(*idea), .feedback = feedback};
  open(state,
       {.problem = kernel.problem,
        .kind = PromptKind::repair,
        .idea = kernel.idea,
        .kernel = kernel.id,
        .island = kernel.island},
       inputs, notes, models, now, step);
}

void ask_to_repair_reply(SearchState& state, const Prompt& prompt, const Reply& reply,
                         const std::string& fault, const Models& models, Timestamp now,
                         Step& step) {
  PromptNotes notes = decode_notes(prompt.notes);
  const std::optional<Idea> idea = state.archive.idea(prompt.idea);
  if (!idea || ++notes.repairs > state.settings.repairs) return;
  const ProblemSearch& search = state.search_of(prompt.problem);
  PromptInputs inputs{.parent = {state.parent(prompt.kernel)},
                      .idea = idea->text,
                      .opening = is_initial(*idea),
                      .fault = fault,
                      .unusable_reply = reply.text};
  if (const auto judgement = state.archive.standing(search.context, prompt.kernel)) {
    if (notes.mending) inputs.feedback = judgement->feedback;
  }
  open(state,
       {.problem = prompt.problem,
        .kind = PromptKind::repair,
        .idea = prompt.idea,
        .kernel = prompt.kernel,
        .island = prompt.island},
       inputs, notes, models, now, step);
}

}  // namespace kevo
