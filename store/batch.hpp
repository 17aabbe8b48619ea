// One atomic change to the archive, with the indexes and counters that go with it. Nothing is
// written before `commit`. Only one Batch of an archive may exist at a time.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "store/archive.hpp"

namespace kevo {

class Batch {
 public:
  explicit Batch(Archive& archive) : archive_(archive) {}

  /// Earlier versions and contexts of the problem are kept.
  void put_problem(const ProblemRecord& record, const Problem& problem);
  void put_idea(const Idea& idea);
  void put_search_state(std::string state);

  /// Archives the kernel, unless it is there already, and queues it for its screening.
  QueuedJob queue_job(const Kernel& kernel, Purpose purpose, const Provenance& provenance);
  void finish_job(const QueuedJob& job, const Judgement& judgement);
  /// Archives a kernel, unless it is there already, with no job for it.
  void keep_kernel(const Kernel& kernel);
  OpenPrompt open_prompt(const Prompt& prompt, const Id& version, const Provenance& provenance);

  /// Appends to the log, filling in whom and what the entry is about. A screening is left out if
  /// the kernel has passed one in that context.
  void put_evidence(const ProblemRecord& record, const Kernel& kernel, Evidence evidence);

  void put_reply(const Reply& reply);
  void close_prompt(const OpenPrompt& prompt, Ending ending);
  /// Counts an agent's branch in the funnel, with all its later tries as one repair.
  void count_branch(const std::string& problem, const std::vector<Judgement>& tries);

  // What came in a bundle. It is marked with `label`, and counts towards no funnel and no cost.
  /// Returns whether it is new.
  bool load_kernel(const Kernel& kernel, const std::string& label);
  void load_idea(const Idea& idea, const std::string& label);
  void load_prompt(const Prompt& prompt, const std::vector<Reply>& replies,
                   const std::string& label);
  /// Puts it among `Archive::loaded_kernels`, where a lower rank comes first, or takes it off.
  void await_judge(const Kernel& kernel, std::uint64_t rank);
  void end_wait(const std::string& problem, const std::string& place);

  void commit(Database::Sync sync = Database::Sync::now);

 private:
  friend class Migration;

  /// Sees this batch's own writes.
  std::optional<std::string> get(const std::string& key) const;
  void put_prompt(const Prompt& prompt);
  void put_kernel(const Kernel& stored, std::uint64_t sequence, bool loaded);
  void append_screening(const Evidence& evidence, const std::string& summary_key);
  void append_history(const Evidence& evidence);
  std::uint64_t next_sequence();
  Id put_text(const std::string& text);
  Counters& counters(const std::string& key);

  Archive& archive_;
  Database::Writes writes_;
  bool has_history_ = false;
  std::map<std::string, Counters> counters_;  ///< By key.
};

/// Whether the kernel got past the compiler.
bool compiled(const Judgement& judgement);

}  // namespace kevo
