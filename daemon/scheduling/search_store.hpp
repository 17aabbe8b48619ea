// The search joined to the archive: each of its steps is on disk, whole, before anything acts on
// it. A call that throws has changed nothing, in memory either. For the loop's thread only.
//
// Knob trials can come by the hundred a second, so they share a sync and a saved search state. Each
// stays queued on disk until that state has its verdict; after a crash the search reads it again.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/scheduling/event.hpp"
#include "evo/search/search.hpp"
#include "store/batch.hpp"
#include "store/bundle/merge.hpp"
#include "store/integrity.hpp"

namespace kevo {

using ModelChoices = std::vector<ModelChoice>;

struct AddedProblem {
  ProblemRecord record;
  std::shared_ptr<const Problem> problem;  ///< Shared with the threads that judge it.
};

class SearchStore {
 public:
  /// Carries on where the archive stopped.
  SearchStore(Archive& archive, SearchSettings settings, Files templates);
  ~SearchStore();

  /// Throws Error if the settings or a template are bad.
  void reconfigure(SearchSettings settings, Files templates);

  /// Call at least once a second: syncs the knob trials. Throws for as long as writes fail.
  void settle();

  const Archive& archive() const { return archive_; }
  const Files& templates() const { return templates_; }
  const SearchSettings& settings() const { return settings_; }
  const Search& search() const { return *search_; }
  const std::map<std::string, AddedProblem>& problems() const { return problems_; }
  const AddedProblem& added(const std::string& name) const { return problems_.at(name); }

  std::shared_ptr<const Standings> standings(const std::string& name) const {
    return archive_.standings(added(name).record);
  }
  /// Both by sequence, so oldest first.
  const std::map<std::uint64_t, QueuedJob>& jobs() const { return jobs_; }
  const std::map<std::uint64_t, OpenPrompt>& prompts() const { return prompts_; }

  void enter(const ProblemRecord& record, const Problem& problem);
  /// Sets `paused` or `removed`.
  void set(const std::string& problem, bool ProblemRecord::* flag, bool value);

  /// Takes a step of the merge and returns whether more remain. The last queues the best kernels.
  bool advance(Merge& merge);
  std::int64_t repair(const std::vector<Repair>& repairs) {
    return apply_repairs(archive_, repairs);
  }
  /// Long work on the archive watches this, so that kevod can end at once.
  std::stop_token background_stop() const { return background_.get_token(); }
  void stop_background_jobs() { background_.request_stop(); }
  /// Thread-safe.
  void compact(const std::stop_token& stop) { archive_.database().compact(stop); }

  /// These two return whether there was anything to do. `owner` goes on the round's provenance.
  bool propose(const ProblemNames& problems, const ModelChoices& models, const std::string& owner,
               const SpendingRules& rules = {});
  bool tune(const ProblemNames& problems);

  /// Is saved with the next step.
  void end_backoff(const std::string& problem) { search_->end_backoff(problem); }

  Id submit(const std::string& problem, const std::string& source, const std::string& idea);
  /// An agent's ideas, and its kernels to be screened. Its `drafts` are only archived.
  void enqueue(const Step& step, const std::vector<Kernel>& drafts = {});
  Id suggest(const std::string& problem, const std::string& text, const ModelChoices& models);

  Step on_reply(const OpenPrompt& open, const Reply& reply, const ModelChoices& models);
  /// Archives a turn that its conversation goes on from.
  void on_turn(const Prompt& prompt, const Reply& turn);
  /// The sources that an agent wrote for the prompt, oldest first.
  std::vector<Id> kernels_of(const Prompt& prompt) const;
  /// For a prompt that describes an earlier version of its problem, and that no model has.
  void close_unanswered(const OpenPrompt& open);
  /// Unless the judgement `is_new`, the archive has it already.
  void on_screened(const QueuedJob& job, const Judgement& judgement, bool is_new,
                   const ModelChoices& models);
  /// For any other evidence.
  void on_evidence(const Kernel& kernel, Evidence evidence, const ModelChoices& models);

 private:
  /// Whom a step's kernels and prompts descend from.
  struct Cause {
    Provenance of_kernels;
    Provenance of_prompts;
  };

  void restart_search();
  std::vector<Step> load_search();
  void record(Batch& batch, const Step& step, const Cause& cause = {},
              Database::Sync sync = Database::Sync::now);
  void save_now();
  void forget_unsaved_steps();
  bool save_is_due() const;
  bool queue_loaded(const std::string& problem, Purpose purpose);
  void follow_baseline_times(const std::string& problem, const Confirmation& confirmation);

  Archive& archive_;
  SearchSettings settings_;
  Files templates_;
  std::unique_ptr<Search> search_;
  std::map<std::string, AddedProblem> problems_;
  std::map<std::uint64_t, QueuedJob> jobs_;
  std::map<std::uint64_t, OpenPrompt> prompts_;

  std::vector<QueuedJob> unsaved_;  ///< Judged since the search's state was last saved.
  Clock::time_point last_save_;
  /// For each problem that may have loaded kernels waiting, the place of the last one taken.
  std::map<std::string, std::string> loaded_places_;
  bool loaded_went_last_ = false;
  std::stop_source background_;
};

}  // namespace kevo
