#include "evo/search/search.hpp"

#include <algorithm>

#include "evo/search/wording.hpp"
#include "evo/search/workshop.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

const Campaign* latest_campaign(const SavedState& saved, const std::string& problem) {
  const auto found = saved.campaigns.find(problem);
  return found == saved.campaigns.end() || found->second.empty() ? nullptr : &found->second.back();
}

Idea users_idea(Workshop& shop, const std::string& problem, std::string_view text, Timestamp now) {
  return {.id = shop.new_id(problem, now),
          .problem = problem,
          .text = std::string(trim(text)),
          .category = guess_category(text),
          .origin = Origin::user,
          .created = now};
}

}  // namespace

struct Search::State : Workshop {};

Search::Search(const SearchSettings& settings, const Files& templates, const Memory& memory,
               std::string_view saved)
    : state_(std::make_unique<State>(
          State{{.settings = settings,
                 .writer = PromptWriter(templates),
                 .memory = memory,
                 .saved = saved.empty() ? SavedState{.random = {settings.random_seed}}
                                        : decode_state(saved)}})) {
  if (std::min({settings.islands, settings.ideas, settings.branches}) < 1 || settings.repairs < 0) {
    throw Error("[search] needs at least 1 for islands, ideas and branches, and 0 for repairs");
  }
}

Search::~Search() = default;

std::string Search::save() const {
  return encode(state_->saved);
}

Step Search::enter(const Problem& problem, const Validation& validation, Timestamp now,
                   std::optional<bool> seeds) {
  return enter_problem(*state_, problem, validation, seeds, now);
}

Step Search::propose(const std::vector<std::string>& problems,
                     const std::vector<ModelChoice>& models, Timestamp now) {
  return propose_step(*state_, problems, models, now);
}

Step Search::tune(const std::vector<std::string>& problems, Timestamp now) {
  return find_spare_work(*state_, problems, now);
}

Step Search::on_reply(const Prompt& prompt, const Reply& reply,
                      const std::vector<ModelChoice>& models, Timestamp now) {
  Step step = read_reply(*state_, prompt, reply, models, now);
  follow_opening(state_->campaign(prompt.problem), prompt.idea, 1, step, now);
  return step;
}

Step Search::on_judged(const Kernel& kernel, const Judgement& judgement,
                       const std::vector<ModelChoice>& models, Timestamp now) {
  if (judgement.verdict == Verdict::evaluator_error) return {};
  Step step = learn_from_verdict(*state_, kernel, judgement, models, now);
  if (kernel.origin == Origin::model) {
    follow_opening(state_->campaign(kernel.problem), kernel.idea, 1, step, now);
  }
  return step;
}

Step Search::submit(const std::string& problem, const std::string& source,
                    const std::string& idea_text, Timestamp now) {
  Step step{.kernels = {make_kernel(problem, source, Origin::user, now)}};
  if (trim(idea_text).empty()) return step;
  Idea idea = users_idea(*state_, problem, idea_text, now);
  // Its effect is measured against the best kernel so far.
  const Campaign* campaign = latest_campaign(state_->saved, problem);
  if (campaign != nullptr && campaign->best()) idea.parent_kernel = campaign->best()->kernel;
  step.kernels[0].idea = idea.id;
  step.ideas.push_back(std::move(idea));
  return step;
}

Step Search::suggest(const std::string& problem, const std::string& text,
                     const std::vector<ModelChoice>& models, Timestamp now) {
  if (trim(text).empty()) throw Error("the idea is empty; say in words what to try");
  Idea idea = users_idea(*state_, problem, text, now);
  Step step = start_suggestion(*state_, idea, models, now);
  if (!step.empty()) return step;
  state_->saved.suggestions[problem].push_back(idea.id);
  return {.ideas = {std::move(idea)}};
}

std::optional<Id> Search::contender(const std::string& problem) const {
  const Campaign* campaign = latest_campaign(state_->saved, problem);
  if (campaign == nullptr) return std::nullopt;
  const Contest& contest = campaign->contest;
  // Generation 0 goes first, so that there is a champion whatever becomes of the rest.
  if (!contest.champion && contest.examined.empty() && campaign->reference) {
    return campaign->reference->kernel;
  }
  const Id& awaited = campaign->awaited_reference;
  if (!awaited.empty() && !state_->memory.judgement(campaign->context, awaited))
    return std::nullopt;
  return contest.contender();
}

std::vector<Id> Search::case_champions(const std::string& problem) const {
  const Campaign* campaign = latest_campaign(state_->saved, problem);
  if (campaign == nullptr) return {};
  const std::vector<CaseContest>& cases = campaign->contest.cases;
  std::vector<Id> holders(std::max<std::size_t>(cases.size(), 1));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].holder) holders[i] = cases[i].holder->entrant.kernel;
  }
  return holders;
}

Step Search::on_confirmed(const Kernel& kernel, const Confirmation& confirmation,
                          const std::vector<ModelChoice>& models, Timestamp now) {
  if (confirmation.judgement.verdict == Verdict::evaluator_error) return {};
  Step step = learn_from_confirmation(*state_, kernel, confirmation, models, now);
  follow_opening(state_->campaign(kernel.problem), kernel.idea, 0, step, now);
  return step;
}

std::vector<std::string> Search::promoted_families(const std::string& problem) const {
  const Campaign* campaign = latest_campaign(state_->saved, problem);
  return campaign == nullptr ? std::vector<std::string>{} : campaign->promoted_families;
}

std::vector<IslandView> Search::islands(const std::string& problem) const {
  const Campaign* campaign = latest_campaign(state_->saved, problem);
  if (campaign == nullptr) return {};
  std::vector<IslandView> views;
  for (const Island& island : campaign->islands) {
    IslandView view{.index = static_cast<int>(views.size()),
                    .strategy = state_->writer.strategy(campaign->target, island.strategy).name,
                    .steps_without_gain = static_cast<int>(island.steps_without_gain),
                    .reseedings = island.reseedings,
                    .row_labels = row_labels(campaign->target),
                    .column_labels = column_labels(campaign->target)};
    for (const Member& elite : island.elites) {
      view.elites.push_back({.kernel = elite.kernel,
                             .time_ms = elite.time_ms,
                             .cell = describe(elite.cell, campaign->target),
                             .row = elite.cell.row,
                             .column = elite.cell.column});
    }
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace kevo
