// Gathers what each kind of prompt must say, picks its model, and opens it.
#include <algorithm>

#include "evo/search/history.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/workshop.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_trials = 96;
constexpr std::size_t steered_categories = 2;

/// Null if no model has the role.
const ModelChoice* choose_model(Workshop& shop, const Models& models, PromptKind role) {
  const Bandit& bandit = shop.saved.models[std::string(name_of(role))];
  std::vector<const ModelChoice*> able;
  std::vector<double> weights;
  for (const ModelChoice& model : models) {
    if (!contains(model.roles, role)) continue;
    able.push_back(&model);
    weights.push_back(bandit.weight(model.name));
  }
  return able.empty() ? nullptr : able[shop.saved.random.weighted(weights)];
}

std::vector<Category> choose_categories(const Campaign& campaign, Random& random) {
  std::vector<double> weights;
  for (const char* name : names_of(Category{})) weights.push_back(campaign.categories.weight(name));
  std::vector<Category> chosen;
  while (chosen.size() < steered_categories) {
    const std::size_t index = random.weighted(weights);
    weights[index] = 0;
    chosen.push_back(static_cast<Category>(index));
  }
  return chosen;
}

MeasuredKernel specimen_of(const Workshop& shop, const Campaign& campaign, const Id& kernel) {
  return {shop.parent(kernel), shop.measurement(campaign, kernel)};
}

PromptInputs briefing_on(const Workshop& shop, const Campaign& campaign, const Id& parent,
                         const PromptNotes& notes) {
  PromptInputs briefing{.operation = notes.operation,
                        .parent = specimen_of(shop, campaign, parent),
                        .mistakes = campaign.mistakes};
  if (!notes.partner.empty()) briefing.partner = specimen_of(shop, campaign, notes.partner);
  if (const auto best = campaign.best()) briefing.best = specimen_of(shop, campaign, best->kernel);
  History history = history_of(briefing.parent.kernel, campaign, shop.memory);
  briefing.applied = std::move(history.applied);
  briefing.tried = std::move(history.tried);
  return briefing;
}

/// Completes `prompt`, which has its problem, kind, idea, kernel and island.
void open(Workshop& shop, Prompt prompt, const PromptInputs& briefing, const PromptNotes& notes,
          const Models& models, Timestamp now, Step& step) {
  const ModelChoice* model = choose_model(shop, models, prompt.kind);
  if (model == nullptr) return;
  PromptText text = shop.writer.write(prompt.kind, shop.assignments.at(prompt.problem), briefing,
                                      model->prompt_tokens);
  prompt.id = shop.new_id(prompt.problem, now);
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

void ask_for_ideas(Workshop& shop, const std::string& problem, const Id& parent, int island,
                   const PromptNotes& notes, const Models& models, Timestamp now, Step& step) {
  const Campaign& campaign = shop.campaign(problem);
  PromptInputs briefing = briefing_on(shop, campaign, parent, notes);
  briefing.ideas = shop.settings.ideas;
  briefing.strategy = campaign.islands.at(island).strategy;
  briefing.categories = choose_categories(campaign, shop.saved.random);
  open(shop, {.problem = problem, .kind = PromptKind::ideas, .kernel = parent, .island = island},
       briefing, notes, models, now, step);
}

void ask_for_code(Workshop& shop, const Idea& idea, const Id& partner, const Models& models,
                  Timestamp now, Step& step) {
  Campaign& campaign = shop.campaign(idea.problem);
  const PromptNotes notes{.operation = idea.operation, .partner = partner};
  PromptInputs briefing = briefing_on(shop, campaign, idea.parent_kernel, notes);
  briefing.idea = idea.text;
  briefing.opening = is_opening(idea);
  briefing.branches = briefing.opening ? 1 : shop.settings.branches;
  step.ideas.push_back(idea);
  if (!can_ask(models, PromptKind::code)) return;
  remember(campaign.trials, IdeaTrial{idea.id, source_id(briefing.parent.kernel)}, max_trials);
  for (briefing.branch = 0; briefing.branch < briefing.branches; ++briefing.branch) {
    open(shop,
         {.problem = idea.problem,
          .kind = PromptKind::code,
          .idea = idea.id,
          .kernel = idea.parent_kernel,
          .island = idea.island},
         briefing, notes, models, now, step);
  }
}

void ask_to_mend_kernel(Workshop& shop, const Kernel& kernel, const std::string& feedback,
                        const Models& models, Timestamp now, Step& step) {
  const std::optional<Idea> idea = shop.memory.idea(kernel.idea);
  if (!idea || kernel.model.empty() || kernel.repairs >= shop.settings.repairs) return;
  const PromptNotes notes{
      .operation = idea->operation, .repairs = kernel.repairs + 1, .mending = true};
  const PromptInputs briefing{
      .parent = {kernel}, .idea = idea->text, .opening = is_opening(*idea), .feedback = feedback};
  open(shop,
       {.problem = kernel.problem,
        .kind = PromptKind::repair,
        .idea = kernel.idea,
        .kernel = kernel.id,
        .island = kernel.island},
       briefing, notes, models, now, step);
}

void ask_to_mend_reply(Workshop& shop, const Prompt& prompt, const Reply& reply,
                       const std::string& fault, const Models& models, Timestamp now, Step& step) {
  PromptNotes notes = decode_notes(prompt.notes);
  const std::optional<Idea> idea = shop.memory.idea(prompt.idea);
  if (!idea || ++notes.repairs > shop.settings.repairs) return;
  const Campaign& campaign = shop.campaign(prompt.problem);
  PromptInputs briefing{.parent = {shop.parent(prompt.kernel)},
                        .idea = idea->text,
                        .opening = is_opening(*idea),
                        .fault = fault,
                        .unusable_reply = reply.text};
  if (const auto judgement = shop.memory.judgement(campaign.context, prompt.kernel)) {
    if (notes.mending) briefing.feedback = judgement->feedback;
  }
  open(shop,
       {.problem = prompt.problem,
        .kind = PromptKind::repair,
        .idea = prompt.idea,
        .kernel = prompt.kernel,
        .island = prompt.island},
       briefing, notes, models, now, step);
}

}  // namespace kevo
