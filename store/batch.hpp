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

  /// Archives the kernel, unless it is there already, and queues it for the judge.
  PendingKernel queue_kernel(const Kernel& kernel, const Ticket& ticket);
  OpenPrompt open_prompt(const Prompt& prompt, const Ticket& ticket);

  /// Takes the kernel off the queue. Its first judgement in a context is the one that is kept.
  void put_judgement(const Id& context, const PendingKernel& pending, const Judgement& judgement);
  void put_confirmation(const Id& context, const Kernel& kernel, const Confirmation& confirmation,
                        Timestamp now);
  void put_reply(const Reply& reply);
  void close_prompt(const OpenPrompt& prompt, Ending ending);

  // What came in a bundle. It is marked with `label`, and counts towards no funnel and no cost.
  /// Returns whether it is new.
  bool load_kernel(const Kernel& kernel, const std::string& label);
  void load_idea(const Idea& idea, const std::string& label);
  void load_prompt(const Prompt& prompt, const std::optional<Reply>& reply,
                   const std::string& label);
  /// Puts it among `Archive::loaded_kernels`, where a lower rank comes first, or takes it off.
  void await_judge(const Kernel& kernel, std::uint64_t rank);
  void end_wait(const std::string& problem, const std::string& place);

  /// `put_judgement` in two parts, for a verdict that the search's saved state does not have yet.
  void put_verdict(const Id& context, const Kernel& kernel, const Judgement& judgement);
  void dequeue(const PendingKernel& pending, const Judgement& judgement);

  void commit(Database::Sync sync = Database::Sync::now);

 private:
  /// Sees this batch's own writes.
  std::optional<std::string> get(const std::string& key) const;
  void put_prompt(const Prompt& prompt);
  void put_kernel(const Kernel& stored, std::uint64_t sequence, bool loaded);
  void put_standing(const Id& context, const Id& kernel, const Judgement& first,
                    const std::optional<Confirmation>& confirmation);
  std::uint64_t next_sequence();
  Id put_text(const std::string& text);
  Counters& counters(const std::string& problem);

  Archive& archive_;
  Database::Writes writes_;
  std::map<std::string, Counters> counters_;
};

/// Whether the kernel got past the compiler.
bool compiled(const Judgement& judgement);

}  // namespace kevo
