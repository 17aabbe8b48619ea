// Everything that kevo remembers. Reads, `put_reply` and `put_ledger` are thread-safe; all other
// writes go through a Batch. Nothing here takes longer as the archive grows. Failures are Errors.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "evo/search/memory.hpp"
#include "store/database.hpp"
#include "store/records.hpp"

namespace kevo {

/// Part of an index. `next` is the `after` of the following page, and empty at the end.
struct Page {
  std::vector<Id> ids;
  std::string next;
};

enum class RecordKind { kernel, idea, prompt };

class Archive : public Memory {
 public:
  explicit Archive(const std::filesystem::path& folder, Database::Warn warn = {});

  std::vector<ProblemRecord> problems() const;
  std::optional<Problem> problem(const std::string& name, const Id& version) const;
  Counters counters(const std::string& problem) const;

  std::optional<Kernel> kernel(const Id& id) const override;
  std::optional<Idea> idea(const Id& id) const override;
  std::optional<Prompt> prompt(const Id& id) const;
  std::optional<Reply> reply(const Id& prompt) const;
  std::vector<Id> ids_starting_with(RecordKind kind, const std::string& start,
                                    std::size_t limit) const;

  std::optional<Judgement> judgement(const Id& context, const Id& kernel) const override;
  std::optional<Confirmation> confirmation(const Id& context, const Id& kernel) const;
  /// The judgement that holds now: a confirmation's rejection overrules the first one.
  std::optional<Judgement> standing(const Id& context, const Id& kernel) const;
  /// The first kernel judged with this machine code and plan.
  std::optional<Id> kernel_with_code(const Id& context, const Id& code_hash) const;
  /// Newest first, so the first is the champion.
  std::vector<Crowning> champions(const std::string& problem, const Id& context,
                                  std::size_t limit) const;

  Page newest_kernels(const std::string& problem, std::size_t limit,
                      const std::string& after = {}) const;
  /// Those that stand as `ok` and are not duplicates, by their unconfirmed time.
  Page fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                       const std::string& after = {}) const;
  /// By gain; those with none come last.
  Page best_ideas(const std::string& problem, std::size_t limit,
                  const std::string& after = {}) const;
  Page children(const Id& kernel, std::size_t limit, const std::string& after = {}) const;

  /// Both oldest first.
  std::vector<PendingKernel> pending_kernels() const;
  std::vector<OpenPrompt> open_prompts() const;

  /// Both empty until first written.
  std::string search_state() const;
  std::string ledger() const;

  /// The prompt stays open until a Batch closes it, so a reply survives a crash in its parsing.
  void put_reply(const Reply& reply);
  void put_ledger(const std::string& ledger);

 private:
  friend class Batch;

  std::string text(const Id& hash) const;
  Page page(const std::string& prefix, std::size_t limit, const std::string& after) const;

  Database database_;
};

}  // namespace kevo
