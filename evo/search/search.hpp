// The search decides; its caller executes. Each call returns the records that the step made. The
// caller archives them in one batch with `save()`, then judges the kernels and sends the prompts.
// Not thread-safe. The same seed, calls and times give the same night.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "evo/search/archive_reader.hpp"
#include "evo/search/backoff.hpp"
#include "evo/search/search_settings.hpp"

namespace kevo {

/// A kernel to be screened in the present context. It may be archived already.
struct Job {
  Kernel kernel;
  Purpose purpose = Purpose::screen;
};

struct Step {
  std::vector<Idea> ideas;  ///< New or updated.
  std::vector<Job> jobs;
  std::vector<Prompt> prompts;  ///< New and open.

  bool empty() const { return ideas.empty() && jobs.empty() && prompts.empty(); }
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

/// The idea with the gain that it has in this context, where its best kernel may have another
/// time, or be wrong or not yet judged.
Idea in_context(Idea idea, const ArchiveReader& archive, const Id& context, double baseline_ms);

/// A kernel at its default knobs, or at `preferred` ones where it offers them.
Kernel make_kernel(const std::string& problem, const std::string& source, Origin origin,
                   Timestamp now, const KnobValues& preferred = {});
/// The same source at other knob values.
Kernel make_variant(const Kernel& kernel, KnobValues knobs, Timestamp now);

struct SearchState;

class Search {
 public:
  /// `templates` holds the files of `etc/prompts/`, with the user's overrides applied; throws Error
  /// if one is missing or malformed. `saved` is empty or an earlier `save()`.
  Search(const SearchSettings& settings, const Files& templates, const ArchiveReader& archive,
         std::string_view saved);
  ~Search();

  /// Every problem's islands and tuners, and the models' credit. Its size does not grow with the
  /// archive.
  std::string save() const;

  /// Call for each problem at start-up and on `add`. In a context not seen before, the step holds
  /// any generation 0, the seeds, and the elites of the problem's last context. `seeds` overrides
  /// the setting for this problem, and is remembered.
  Step enter(const Problem& problem, const Validation& validation, Timestamp now,
             std::optional<bool> seeds = std::nullopt);

  /// Opens one ideas prompt for one of `problems`, using
  /// one of `models`. A problem with no kernel to start from, or with a baseline to port, first
  /// gets code prompts that have no parent. Empty while all wait for their first kernels, or back
  /// off.
  Step propose(const std::vector<std::string>& problems, const std::vector<ModelChoice>& models,
               Timestamp now, const SpendingRules& rules = {});
  Backoff backoff(const std::string& problem, const SpendingRules& rules, Timestamp now) const;
  /// Forgets the replies that gave no gain or no idea.
  void end_backoff(const std::string& problem);

  /// For an idle device: one untried knob variant of a promising kernel, or one kernel of an
  /// earlier context, to be judged again. Empty when there is neither.
  Step tune(const std::vector<std::string>& problems, Timestamp now);

  /// Counts the cost of a conversation's turn. Its last turn goes to `on_reply` instead.
  void on_turn(const Prompt& prompt, const Reply& turn, Timestamp now);

  /// Ideas become code prompts; code becomes a kernel or, if unusable, a repair prompt. An agent's
  /// kernels came through its tools, so its text is only what it learned.
  Step on_reply(const Prompt& prompt, const Reply& reply, const std::vector<ModelChoice>& models,
                Timestamp now);

  /// Not for `evaluator_error`. `archive` need not hold this judgement yet.
  Step on_judged(const Job& job, const Judgement& judgement, const std::vector<ModelChoice>& models,
                 Timestamp now);

  /// The user's kernel, with an idea if `idea_text` is not empty. Its id is that of `jobs[0]`.
  Step submit(const std::string& problem, const std::string& source, const std::string& idea_text,
              Timestamp now);

  /// The user's idea, with code prompts on the best kernel. Its id is `ideas[0].id`. With no model
  /// or no judged kernel yet, the prompts come from the next `propose` that has both.
  Step suggest(const std::string& problem, const std::string& text,
               const std::vector<ModelChoice>& models, Timestamp now);

  /// For a kernel that passed its screening and failed a closer test: asks for a repair.
  Step on_failed(const Kernel& kernel, const Judgement& judgement,
                 const std::vector<ModelChoice>& models, Timestamp now);
  /// Call once the archive has more evidence than screenings. Kernels that no longer stand stop
  /// being parents, and those that stand again come back.
  void follow_standings(const std::string& problem);

  /// The kernels that are worth a confirmation, the most urgent first: outdated champions, those
  /// that might beat the champion, and those that are clearly faster in one case.
  std::vector<Id> contenders(const std::string& problem) const;
  /// The best screening time of a kernel that stands; 0 if there is none.
  double best_ms(const std::string& problem) const;

  std::vector<IslandView> islands(const std::string& problem) const;

 private:
  std::unique_ptr<SearchState> state_;
};

}  // namespace kevo
