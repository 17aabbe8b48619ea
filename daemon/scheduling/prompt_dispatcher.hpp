// Takes open prompts to the models, or parks them for the exchange, and brings replies to the
// search.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/loop/event_loop.hpp"
#include "daemon/models/model_pool.hpp"
#include "daemon/scheduling/conversations.hpp"
#include "daemon/scheduling/ledger_store.hpp"
#include "daemon/scheduling/search_store.hpp"

namespace kevo {

class PromptDispatcher {
 public:
  PromptDispatcher(EventLoop& loop, Archive& archive, SearchStore& store, const Signals& signals,
                   const std::filesystem::path& ledger_file, std::vector<ModelSettings> models,
                   const BudgetSettings& budget);
  ~PromptDispatcher();

  /// Changes the models, abandoning the calls in flight. If one cannot be used as configured, it
  /// throws Error and changes nothing.
  void connect(std::vector<ModelSettings> models, const BudgetSettings& budget);
  /// The same, but paid calls in flight are first let end, and no new one starts meanwhile.
  void connect_after_calls(std::vector<ModelSettings> models, const BudgetSettings& budget);

  const std::vector<ModelSettings>& models() const { return models_; }
  const BudgetSettings& budget() const { return budget_; }
  std::vector<ModelStatus> status() const;
  double spent_usd() const { return pool_->spent_usd(); }
  bool available(const std::string& model) const;
  /// Whether any of the models does.
  bool costs_money() const { return std::ranges::any_of(models_, kevo::costs_money); }
  /// Why spending had backed off when kevod last ended, unless `status` says so now. Or empty.
  std::string earlier_backoff() const;
  void end_backoff() { pool_->end_backoff(); }

  Conversations& conversations() { return conversations_; }
  const Conversations& conversations() const { return conversations_; }

  /// For each role the models that can answer now or, if none can, all that have the role.
  ModelChoices choices() const;

  /// Whether it waits for `tell`: its model is the exchange, or is no longer configured.
  bool parked(const OpenPrompt& prompt) const;

  /// All that the model of a parked prompt must read. For a conversation, it has the turns so far.
  Prompt parked_prompt(const OpenPrompt& prompt) const;

  /// Why the text would give no idea or kernel as a single reply to the prompt. Or empty.
  std::string fault_in(const OpenPrompt& prompt, const std::string& text) const;

  /// Archives a single reply to a parked prompt, then gives it to the search.
  Step tell(const OpenPrompt& prompt, const Reply& reply);

  /// Gives the search the replies that are archived and that it has not seen, and tells the
  /// pool what became of earlier ones. Closes the unanswered prompts that describe an earlier
  /// version of their problem.
  void process_replies();

  /// Sends these problems' prompts, no more at once than each model takes. The prompts of other
  /// problems get no new attempts.
  void send(const ProblemNames& problems);

  /// Whether a model is working on one of the problem's prompts, or is about to.
  bool busy(const std::string& problem) const;
  int calls_in_flight(const std::string& problem) const { return pool_->in_flight(problem); }
  /// Whether a call for the problem is in flight, or the search has yet to see its reply.
  bool awaits_reply(const std::string& problem) const;
  /// Whether the kernel came from a call, and has no verdict yet.
  bool awaits_verdict(const Id& kernel) const { return awaited_.contains(kernel); }

 private:
  /// A kernel from a paid reply, whose verdict the pool has not heard.
  struct AwaitedKernel {
    std::string problem;
    std::string model;
  };

  static ModelChoice choice_of(const ModelSettings& model);
  const ModelSettings* settings_of(const std::string& model) const;
  void open_pool(std::vector<ModelSettings> models, const BudgetSettings& budget);
  void receive(const Reply& reply);
  void connect_if_quiet();
  void announce_trouble();
  void await_verdict(const OpenPrompt& prompt, const Id& kernel);
  void record_miss(const Reply& reply, const std::string& reason);
  void end_branch(const OpenPrompt& prompt, const Reply& closing);
  bool has_unread_reply(const OpenPrompt& prompt) const;
  void record_verdicts();
  bool has_unjudged_replies(const std::string& model) const;
  Step process(const OpenPrompt& prompt, const Reply& reply);

  EventLoop& loop_;
  Archive& archive_;
  SearchStore& store_;
  const Signals& signals_;
  LedgerStore ledger_;
  Conversations conversations_;
  std::vector<ModelSettings> models_;
  BudgetSettings budget_;
  std::optional<std::pair<std::vector<ModelSettings>, BudgetSettings>> next_settings_;
  std::set<Id> sent_;  ///< The prompts that are with the pool.
  std::map<Id, AwaitedKernel> awaited_;
  std::map<Id, Reply> replies_;  ///< By prompt, until the search has seen them.
  std::map<std::string, std::string> announced_trouble_;
  std::unique_ptr<ModelPool> pool_;  ///< Last, since its thread calls back into the rest.
};

}  // namespace kevo
