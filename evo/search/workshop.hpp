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

struct Workshop {
  SearchSettings settings;
  PromptWriter writer;
  const Memory& memory;
  SavedState saved;
  std::map<std::string, ProblemInfo> assignments;  ///< The problems entered since start-up.

  /// Null unless the problem has been entered since start-up.
  Campaign* entered(const std::string& problem);
  /// Throws Error unless it has.
  Campaign& campaign(const std::string& problem);
  /// Throws Error if the archive lacks it.
  Kernel kernel(const Id& id) const;
  /// The same, but an empty id gives the blank that a kernel written from the definition builds on.
  Kernel parent(const Id& id) const;
  std::optional<Measurement> measurement(const Campaign& campaign, const Id& kernel) const;
  /// Not from the random numbers alone: every new archive draws the same ones.
  Id new_id(const std::string& problem, Timestamp now);
};

// entering.cpp
Step enter_problem(Workshop& shop, const Problem& problem, const Validation& validation,
                   std::optional<bool> seeds, Timestamp now);
/// A kernel at its default knobs, or at `preferred` ones where it offers them.
Kernel make_kernel(const std::string& problem, const std::string& source, Origin origin,
                   Timestamp now, const KnobValues& preferred = {});
/// The same source at other knob values.
Kernel make_variant(const Kernel& kernel, KnobValues knobs, Timestamp now);

// opening.cpp
/// A round of first kernels for the first of `problems` that is due one.
Step open_search(Workshop& shop, const std::vector<std::string>& problems, const Models& models,
                 Timestamp now);
/// Whether an entered problem has a kernel to build on, and waits for no better start.
bool is_opened(Workshop& shop, const std::string& problem, Timestamp now);
/// Notes that `finished` prompts or kernels of an idea had their outcome, which was `step`.
void follow_opening(Campaign& campaign, const Id& idea, int finished, const Step& step,
                    Timestamp now);

// proposing.cpp
Step propose_step(Workshop& shop, const std::vector<std::string>& problems, const Models& models,
                  Timestamp now);
/// Puts the user's idea on the best kernel. Empty if there is no such kernel or no model.
Step start_suggestion(Workshop& shop, Idea idea, const Models& models, Timestamp now);

// asking.cpp. Each asks nothing if no model has the role.
bool can_ask(const Models& models, PromptKind role);
/// An empty `parent` asks for designs from the definition.
void ask_for_ideas(Workshop& shop, const std::string& problem, const Id& parent, int island,
                   const PromptNotes& notes, const Models& models, Timestamp now, Step& step);
/// Adds the idea to the step, with a prompt for each branch; an opening has one branch.
void ask_for_code(Workshop& shop, const Idea& idea, const Id& partner, const Models& models,
                  Timestamp now, Step& step);
void ask_to_mend_kernel(Workshop& shop, const Kernel& kernel, const std::string& feedback,
                        const Models& models, Timestamp now, Step& step);
void ask_to_mend_reply(Workshop& shop, const Prompt& prompt, const Reply& reply,
                       const std::string& fault, const Models& models, Timestamp now, Step& step);

// spare_work.cpp
Step find_spare_work(Workshop& shop, const std::vector<std::string>& problems, Timestamp now);

// reading.cpp
Step read_reply(Workshop& shop, const Prompt& prompt, const Reply& reply, const Models& models,
                Timestamp now);

// learning.cpp
Step learn_from_verdict(Workshop& shop, const Kernel& kernel, const Judgement& judgement,
                        const Models& models, Timestamp now);
Step learn_from_confirmation(Workshop& shop, const Kernel& kernel, const Confirmation& confirmation,
                             const Models& models, Timestamp now);

// accounting.cpp
void charge_for_reply(Workshop& shop, const Prompt& prompt, const Reply& reply);
void reward_for_gain(Workshop& shop, const Kernel& kernel, const Idea& idea, double gain);

}  // namespace kevo
