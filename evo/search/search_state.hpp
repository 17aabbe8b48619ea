// What the parts of a search step share. Private to this folder.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "evo/prompts/prompt_writer.hpp"
#include "evo/search/saved_state.hpp"
#include "evo/search/search.hpp"

namespace kevo {

using Models = std::vector<ModelChoice>;

struct SearchState {
  SearchSettings settings;
  PromptWriter writer;
  const ArchiveReader& archive;
  SavedState saved;
  std::map<std::string, ProblemInfo> problems;  ///< The problems entered since start-up.

  /// Null unless the problem has been entered since start-up.
  ProblemSearch* entered(const std::string& problem);
  /// Throws Error unless it has.
  ProblemSearch& search_of(const std::string& problem);
  /// Throws Error if the archive lacks it.
  Kernel kernel(const Id& id) const;
  /// The same, but an empty id gives the blank that a kernel written from the definition builds on.
  Kernel parent(const Id& id) const;
  std::optional<Measurement> measurement(const ProblemSearch& search, const Id& kernel) const;
  /// The one that shares this role's prompts among the models.
  Bandit& bandit_for(PromptKind role);
  /// Not from the random numbers alone: every new archive draws the same ones.
  Id new_id(const std::string& problem, Timestamp now);
};

// add_problem.cpp
Step enter_problem(SearchState& state, const Problem& problem, const Validation& validation,
                   std::optional<bool> seeds, Timestamp now);

// initial_round.cpp
/// A round of first kernels for the first of `problems` that is due one.
Step start_initial_round(SearchState& state, const std::vector<std::string>& problems,
                         const Models& models, Timestamp now);
/// Whether an entered problem has a kernel to build on, and waits for no better start.
bool has_start(SearchState& state, const std::string& problem, Timestamp now);
/// Notes that `finished` prompts or kernels of an idea had their outcome, which was `step`.
void follow_initial_round(ProblemSearch& search, const Id& idea, int finished, const Step& step,
                          Timestamp now);

// choose_step.cpp
Step propose_step(SearchState& state, std::vector<std::string> problems, const Models& models,
                  const SpendingRules& rules, Timestamp now);
/// Puts the user's idea on the best kernel. Empty if there is no such kernel or no model.
Step start_suggestion(SearchState& state, Idea idea, const Models& models, Timestamp now);

// build_prompts.cpp. Each asks nothing if no model has the role.
bool can_ask(const Models& models, PromptKind role);
/// An empty `parent` asks for designs from the definition.
void ask_for_ideas(SearchState& state, const std::string& problem, const Id& parent, int island,
                   const PromptNotes& notes, const Models& models, Timestamp now, Step& step);
/// Adds the idea to the step, with a prompt for each branch; an opening has one branch.
void ask_for_code(SearchState& state, const Idea& idea, const Models& models, Timestamp now,
                  Step& step);
void ask_to_repair_kernel(SearchState& state, const Kernel& kernel, const std::string& feedback,
                          const Models& models, Timestamp now, Step& step);
void ask_to_repair_reply(SearchState& state, const Prompt& prompt, const Reply& reply,
                         const std::string& fault, const Models& models, Timestamp now, Step& step);

// spare_work.cpp
Step find_spare_work(SearchState& state, const std::vector<std::string>& problems, Timestamp now);

// handle_reply.cpp
Step handle_reply(SearchState& state, const Prompt& prompt, const Reply& reply,
                  const Models& models, Timestamp now);

// handle_verdict.cpp
Step handle_verdict(SearchState& state, const Job& job, const Judgement& judgement,
                    const Models& models, Timestamp now);
Step handle_failure(SearchState& state, const Kernel& kernel, const Judgement& judgement,
                    const Models& models, Timestamp now);

// follow_standings.cpp
void follow_standings(SearchState& state, const std::string& problem);
std::vector<Id> contenders_of(const SearchState& state, const std::string& problem);

// backoff.cpp
Backoff backoff_of(const SearchState& state, const std::string& problem, const SpendingRules& rules,
                   Timestamp now);

// accounting.cpp
void charge_for_reply(SearchState& state, const Prompt& prompt, const Reply& reply, Timestamp now);
void reward_for_gain(SearchState& state, const Kernel& kernel, const Idea& idea, double gain);

}  // namespace kevo
