// Everything that kevo remembers. All that is here is thread-safe; other writes go through a Batch.
// Only the scans take longer as the archive grows. Failures are Errors.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "evo/search/archive_reader.hpp"
#include "evo/types/event.hpp"
#include "store/database.hpp"
#include "store/records.hpp"
#include "store/summary.hpp"

namespace kevo {

enum class RecordKind { kernel, idea, prompt };

class Archive : public ArchiveReader {
 public:
  /// Migrates an archive of an earlier format.
  explicit Archive(const std::filesystem::path& folder, Database::Warn warn = {});

  /// For reading only: the archive as it is now, whatever is written later.
  Archive snapshot() const { return Archive(database_.snapshot()); }

  std::vector<ProblemRecord> problems() const;
  std::optional<Problem> problem(const std::string& name, const Id& version) const;
  /// The problem as it last was in each context that it has had, in no useful order.
  std::vector<ProblemRecord> contexts(const std::string& problem) const;
  Counters counters(const ProblemRecord& record) const;

  std::optional<Kernel> kernel(const Id& id) const override;
  std::optional<Idea> idea(const Id& id) const override;
  std::optional<Prompt> prompt(const Id& id) const;
  std::optional<Reply> reply(const Id& prompt) const;
  /// Of the prompt's conversation, in order.
  std::vector<Reply> turns(const Id& prompt) const;
  /// The label of the bundle in which this kernel, idea or prompt came, if it came in one.
  std::optional<std::string> loaded_from(const Id& id) const;
  std::vector<Id> ids_starting_with(RecordKind kind, const std::string& start,
                                    std::size_t limit) const;

  std::optional<Judgement> standing(const Id& context, const Id& kernel) const override;
  /// Reads the problem's history once, and after that only what has been added.
  std::shared_ptr<const Standings> standings(const std::string& problem,
                                             const Id& context) const override;
  std::shared_ptr<const Standings> standings(const ProblemRecord& record) const {
    return standings(record.name, record.context);
  }
  /// Oldest first. There are several only if all but the last failed.
  std::vector<Evidence> screenings(const Id& context, const Id& kernel) const;
  /// All the problem's evidence but the screenings, oldest first; with a kernel, only that one's.
  std::vector<Evidence> history(const std::string& problem, const Id& kernel = {}) const;
  /// A kernel that was itself measured with this machine code and plan.
  std::optional<Id> kernel_with_code(const Id& context, const Id& code_hash) const;

  Page newest_kernels(const std::string& problem, std::size_t limit,
                      const std::string& after = {}) const override;
  Page fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                       const std::string& after = {}) const override;
  /// Those that pass the filter, the latest made first, or in the order of `fastest_kernels` in the
  /// filter's context. A page looks at only so many kernels, so it may be short or even empty
  /// before the end.
  Page newest_kernels(const std::string& problem, const KernelFilter& filter, std::size_t limit,
                      const std::string& after = {}) const;
  Page fastest_kernels(const std::string& problem, const KernelFilter& filter, std::size_t limit,
                       const std::string& after = {}) const;
  /// By gain; those with none come last.
  Page best_ideas(const std::string& problem, std::size_t limit,
                  const std::string& after = {}) const;
  Page children(const Id& kernel, std::size_t limit, const std::string& after = {}) const;

  // Scans. They take as long as the archive is large, so keep them off the loop's thread.
  /// The latest made first.
  void scan_kernels(const std::string& problem, Timestamp since,
                    const std::function<void(const KernelSummary&)>& visit) const;
  /// In the order of `best_ideas`.
  void scan_ideas(const std::string& problem, const std::function<void(const Idea&)>& visit) const;
  /// Oldest first. Replies that came in a bundle cost nothing here, and are left out.
  void scan_costs(const std::string& problem, Timestamp since,
                  const std::function<void(const ReplyCost&)>& visit) const;

  /// Those that began at `since` or later, the latest first.
  std::vector<Interruption> interruptions(Timestamp since, std::size_t limit) const;
  /// Noting one again with the same `began`, `kind` and `subject` replaces it, as when it ends.
  /// Never throws: what a full disk refuses is kept, and written with the next one.
  void note(const Interruption& interruption);

  /// Never throws: an event that a full disk refuses is lost.
  void log(const Event& event);
  /// Visits those of these problems and of none, the latest first, until `visit` returns false or
  /// a page's work is done. Returns the next page's `after`, which is empty at the end.
  std::string events(const std::vector<std::string>& problems, const std::string& after,
                     const std::function<bool(Event)>& visit) const;

  /// Those from bundles that wait for a place in the judge's queue, best first.
  Page loaded_kernels(const std::string& problem, std::size_t limit,
                      const std::string& after = {}) const;
  /// Both oldest first.
  std::vector<QueuedJob> jobs() const;
  std::vector<OpenPrompt> open_prompts() const;

  /// Both empty until first written.
  std::string search_state() const;
  std::string ledger() const;

  /// The prompt stays open until a Batch closes it, so a reply survives a crash in its parsing.
  /// A turn replaces the one with its number.
  void put_reply(const Reply& reply);
  void put_ledger(const std::string& ledger);

  /// For the rest of store/.
  Database& database() { return database_; }
  const Database& database() const { return database_; }

 private:
  friend class Batch;

  explicit Archive(Database database) : database_(std::move(database)) {}

  struct CachedStandings {
    std::shared_ptr<const Standings> standings;
    std::string read_up_to;
    std::uint64_t history_commits = 0;  ///< When it was last read.
  };
  /// Standings by context, fetched once for a whole scan.
  using StandingsInUse = std::map<Id, std::shared_ptr<const Standings>>;

  KernelSummary read_summary(const std::string& problem, std::string_view row,
                             StandingsInUse& in_use) const;
  std::string text(const Id& hash) const;
  Page page(const std::string& prefix, std::size_t limit, const std::string& after) const;

  Database database_;
  mutable std::mutex caching_;
  mutable std::map<Id, CachedStandings> standings_;  ///< By context.
  std::atomic<std::uint64_t> history_commits_ = 0;
  std::mutex noting_;
  Database::Writes unwritten_notes_;
  std::atomic<std::uint64_t> events_logged_ = 0;  ///< Orders those of one millisecond.
};

}  // namespace kevo
