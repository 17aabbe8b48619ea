#include "evo/search/search.hpp"

#include <algorithm>

#include "evo/search/idea_similarity.hpp"
#include "evo/search/search_state.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

const ProblemSearch* latest_search(const SavedState& saved, const std::string& problem) {
  const auto found = saved.problem_searches.find(problem);
  return found == saved.problem_searches.end() || found->second.empty() ? nullptr
                                                                        : &found->second.back();
}

Idea users_idea(SearchState& state, const std::string& problem, std::string_view text,
                Timestamp now) {
  return {.id = state.new_id(problem, now),
          .problem = problem,
          .text = std::string(trim(text)),
          .category = guess_category(text),
          .origin = Origin::user,
          .created = now};
}

}  // namespace

Idea in_context(Idea idea, const ArchiveReader& archive, const Id& context, double baseline_ms) {
  const auto time_of = [&](const Id& kernel) {
    const std::optional<Judgement> judgement = archive.standing(context, kernel);
    return judgement && judgement->measurement ? judgement->measurement->time_ms : 0;
  };
  const auto has_fallen = [&](const Id& kernel) {
    return archive.standing(context, kernel).value_or(Judgement{Verdict::ok}).verdict !=
           Verdict::ok;
  };
  if (!idea.best_kernel.empty() && has_fallen(idea.best_kernel)) {
    idea.best_kernel.clear();
    // Ideas of archive format 2 do not list their kernels.
    if (idea.passed.empty()) idea.failures = std::min(idea.failures + 1, idea.attempts);
  }
  if (std::erase_if(idea.passed, has_fallen) > 0) {
    idea.failures = std::max(idea.failures, idea.attempts - static_cast<int>(idea.passed.size()));
  }
  double best_ms = idea.best_kernel.empty() ? 0 : time_of(idea.best_kernel);
  if (idea.best_kernel.empty()) {
    for (const Id& kernel : idea.passed) {
      const double ms = time_of(kernel);
      if (ms == 0 || (best_ms > 0 && best_ms <= ms)) continue;
      best_ms = ms;
      idea.best_kernel = kernel;
    }
  }
  double before_ms = idea.operation == Operation::fresh ? baseline_ms : 0;
  if (!idea.parent_kernel.empty()) before_ms = time_of(idea.parent_kernel);
  idea.gain.reset();
  if (before_ms > 0 && best_ms > 0) idea.gain = before_ms / best_ms;
  return idea;
}

Search::Search(const SearchSettings& settings, const Files& templates, const ArchiveReader& archive,
               std::string_view saved)
    : state_(std::make_unique<SearchState>(
          SearchState{.settings = settings,
                      .writer = PromptWriter(templates),
                      .archive = archive,
                      .saved = saved.empty() ? SavedState{.random = {settings.random_seed}}
                                             : decode_state(saved)})) {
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
                     const std::vector<ModelChoice>& models, Timestamp now,
                     const SpendingRules& rules) {
  return propose_step(*state_, problems, models, rules, now);
}

Backoff Search::backoff(const std::string& problem, const SpendingRules& rules,
                        Timestamp now) const {
  return backoff_of(*state_, problem, rules, now);
}

void Search::end_backoff(const std::string& problem) {
  ProblemSearch& search = state_->search_of(problem);
  search.gains.reset();
  search.barren_replies = 0;
}

Step Search::tune(const std::vector<std::string>& problems, Timestamp now) {
  return find_spare_work(*state_, problems, now);
}

void Search::on_turn(const Prompt& prompt, const Reply& turn, Timestamp now) {
  charge_for_reply(*state_, prompt, turn, now);
  follow_initial_round(state_->search_of(prompt.problem), prompt.idea, 0, {}, now);
}

Step Search::on_reply(const Prompt& prompt, const Reply& reply,
                      const std::vector<ModelChoice>& models, Timestamp now) {
  Step step = handle_reply(*state_, prompt, reply, models, now);
  follow_initial_round(state_->search_of(prompt.problem), prompt.idea, 1, step, now);
  return step;
}

Step Search::on_judged(const Job& job, const Judgement& judgement,
                       const std::vector<ModelChoice>& models, Timestamp now) {
  Step step = handle_verdict(*state_, job, judgement, models, now);
  if (job.purpose == Purpose::screen || job.purpose == Purpose::retry) {
    follow_initial_round(state_->search_of(job.kernel.problem), job.kernel.idea, 1, step, now);
  }
  return step;
}

Step Search::submit(const std::string& problem, const std::string& source,
                    const std::string& idea_text, Timestamp now) {
  Step step{.jobs = {{make_kernel(problem, source, Origin::user, now), Purpose::submit}}};
  if (trim(idea_text).empty()) return step;
  Idea idea = users_idea(*state_, problem, idea_text, now);
  // Its effect is measured against the best kernel so far.
  const ProblemSearch* search = latest_search(state_->saved, problem);
  if (search != nullptr && search->best()) idea.parent_kernel = search->best()->kernel;
  step.jobs[0].kernel.idea = idea.id;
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

Step Search::on_failed(const Kernel& kernel, const Judgement& judgement,
                       const std::vector<ModelChoice>& models, Timestamp now) {
  Step step = handle_failure(*state_, kernel, judgement, models, now);
  follow_initial_round(state_->search_of(kernel.problem), kernel.idea, 0, step, now);
  return step;
}

void Search::follow_standings(const std::string& problem) {
  kevo::follow_standings(*state_, problem);
}

std::vector<Id> Search::contenders(const std::string& problem) const {
  return contenders_of(*state_, problem);
}

double Search::best_ms(const std::string& problem) const {
  return state_->search_of(problem).best().value_or(Member{}).time_ms;
}

std::vector<IslandView> Search::islands(const std::string& problem) const {
  const ProblemSearch* search = latest_search(state_->saved, problem);
  if (search == nullptr) return {};
  std::vector<IslandView> views;
  for (const Island& island : search->islands) {
    IslandView view{.index = static_cast<int>(views.size()),
                    .strategy = state_->writer.strategy(search->target, island.strategy).name,
                    .steps_without_gain = static_cast<int>(island.steps_without_gain),
                    .reseedings = island.reseedings,
                    .row_labels = row_labels(search->target),
                    .column_labels = column_labels(search->target)};
    for (const Member& elite : island.elites) {
      view.elites.push_back({.kernel = elite.kernel,
                             .time_ms = elite.time_ms,
                             .cell = describe(elite.cell, search->target),
                             .row = elite.cell.row,
                             .column = elite.cell.column});
    }
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace kevo
