// The search decides; its caller executes. Each call returns the records that the step made. The
// caller archives them in one batch with `save()`, then judges the kernels and sends the prompts.
// Not thread-safe. The same seed, calls and times give the same night.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "evo/search/memory.hpp"
#include "evo/search/search_settings.hpp"

namespace kevo {

struct Step {
  std::vector<Idea> ideas;      ///< New or updated.
  std::vector<Kernel> kernels;  ///< To be judged in this context; one may be archived already.
  std::vector<Prompt> prompts;  ///< New and open.

  bool empty() const { return ideas.empty() && kernels.empty() && prompts.empty(); }
};

struct Elite {
  Id kernel;
  double time_ms = 0;
  std::string cell;  ///< Its traits in words.
  int row = 0;       ///< Its place in a drawing of the grid.
  int column = 0;
};

struct IslandView {
  int index = 0;
  std::string strategy;
  int steps_without_gain = 0;
  int reseedings = 0;
  std::vector<std::string> row_labels;
  std::vector<std::string> column_labels;
  std::vector<Elite> elites;  ///< Fastest first.
};

class Search {
 public:
  /// `templates` holds the files of `etc/prompts/`, with the user's overrides applied; throws Error
  /// if one is missing or malformed. `saved` is empty or an earlier `save()`.
  Search(const SearchSettings& settings, const Files& templates, const Memory& memory,
         std::string_view saved);
  ~Search();

  /// Islands, tuners and bandits of every problem. Its size does not grow with the archive.
  std::string save() const;

  /// Call for each problem at start-up and on `add`. In a context not seen before, the step holds
  /// any generation 0, the seeds, and the elites of the problem's last context. `seeds` overrides
  /// the setting for this problem, and is remembered.
  Step enter(const Problem& problem, const Validation& validation, Timestamp now,
             std::optional<bool> seeds = std::nullopt);

  /// Opens one ideas prompt (or the code prompts of a carried idea) for one of `problems`, using
  /// one of `models`. A problem with no kernel to start from, or with a baseline to port, first
  /// gets code prompts that have no parent. Empty while all wait for their first kernels. A problem
  /// whose last several replies held nothing of use rests for some minutes.
  Step propose(const std::vector<std::string>& problems, const std::vector<ModelChoice>& models,
               Timestamp now);

  /// For an idle device: one untried knob variant of a promising kernel, or one kernel of an
  /// earlier context, to be judged again. Either has the origin `tuner` in the step. Empty when
  /// there is neither.
  Step tune(const std::vector<std::string>& problems, Timestamp now);

  /// Ideas become code prompts; code becomes a kernel or, if unusable, a repair prompt.
  Step on_reply(const Prompt& prompt, const Reply& reply, const std::vector<ModelChoice>& models,
                Timestamp now);

  /// Not for `evaluator_error`. `memory` need not hold this judgement yet.
  Step on_judged(const Kernel& kernel, const Judgement& judgement,
                 const std::vector<ModelChoice>& models, Timestamp now);

  /// The user's kernel, with an idea if `idea_text` is not empty. Its id is `kernels[0].id`.
  Step submit(const std::string& problem, const std::string& source, const std::string& idea_text,
              Timestamp now);

  /// The user's idea, with code prompts on the best kernel. Its id is `ideas[0].id`. With no model
  /// or no judged kernel yet, the prompts come from the next `propose` that has both.
  Step suggest(const std::string& problem, const std::string& text,
               const std::vector<ModelChoice>& models, Timestamp now);

  /// The fastest kernel not yet put to confirmation, if it might beat the champion; after those,
  /// one that is clearly faster in one case.
  std::optional<Id> contender(const std::string& problem) const;

  /// For each of the problem's cases, a confirmed kernel that is surely faster there than the
  /// champion, or an empty Id where the champion serves. Empty for an unknown problem.
  std::vector<Id> case_champions(const std::string& problem) const;

  /// Not for `evaluator_error`. A rejected kernel and its knob variants stop being parents.
  Step on_confirmed(const Kernel& kernel, const Confirmation& confirmation,
                    const std::vector<ModelChoice>& models, Timestamp now);

  /// Input families that caught a kernel in confirmation, and so now screen every kernel.
  std::vector<std::string> promoted_families(const std::string& problem) const;

  std::vector<IslandView> islands(const std::string& problem) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kevo
