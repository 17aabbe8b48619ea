#include "daemon/scheduling/prompt_dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace kevo {
namespace {

/// Lower goes first: the user's ideas, then work in progress, then new rounds.
int urgency(const OpenPrompt& prompt) {
  if (prompt.provenance.round.empty()) return 0;
  return prompt.kind == PromptKind::ideas ? 2 : 1;
}

}  // namespace

ModelChoice PromptDispatcher::choice_of(const ModelSettings& model) {
  return {.name = model.name,
          .roles = model.roles,
          .prompt_tokens = model.context_tokens - model.max_output_tokens,
          .tool_use = tool_use_of(model),
          .turns = model.turns};
}

PromptDispatcher::PromptDispatcher(EventLoop& loop, Archive& archive, SearchStore& store,
                                   const Signals& signals, const std::filesystem::path& ledger_file,
                                   std::vector<ModelSettings> models, const BudgetSettings& budget)
    : loop_(loop),
      archive_(archive),
      store_(store),
      signals_(signals),
      ledger_(archive, ledger_file),
      conversations_(archive, store, signals,
                     {.on_kernel = std::bind_front(&PromptDispatcher::await_verdict, this),
                      .on_end = std::bind_front(&PromptDispatcher::end_branch, this)}) {
  for (const auto& [sequence, prompt] : store_.prompts()) {
    if (auto reply = archive_.reply(prompt.id)) replies_[prompt.id] = std::move(*reply);
  }
  connect(std::move(models), budget);
}

PromptDispatcher::~PromptDispatcher() = default;

void PromptDispatcher::connect(std::vector<ModelSettings> models, const BudgetSettings& budget) {
  for (const ModelSettings& model : models) check_usable(model, budget);
  next_settings_.reset();
  for (const ModelSettings& model : std::exchange(models_, {})) signals_.outage(model.name, "");
  try {
    open_pool(models, budget);
  } catch (const std::exception&) {
    open_pool({}, {});
    throw;
  }
  models_ = std::move(models);
  budget_ = budget;
}

void PromptDispatcher::connect_after_calls(std::vector<ModelSettings> models,
                                           const BudgetSettings& budget) {
  next_settings_ = {std::move(models), budget};
  pool_->restrict_to({});
  connect_if_quiet();
  if (next_settings_) {
    signals_.announce({.kind = EventKind::note,
                       .text = "the new models and budget apply once the calls in flight end"});
  }
}

void PromptDispatcher::connect_if_quiet() {
  const auto in_flight = [&](const auto& problem) { return calls_in_flight(problem.first) > 0; };
  if (!next_settings_ || (costs_money() && std::ranges::any_of(store_.problems(), in_flight)))
    return;
  auto [models, budget] = *std::exchange(next_settings_, std::nullopt);
  connect(std::move(models), budget);
}

void PromptDispatcher::open_pool(std::vector<ModelSettings> models, const BudgetSettings& budget) {
  pool_.reset();  // two pools would overwrite each other's ledger
  sent_.clear();
  pool_ = std::make_unique<ModelPool>(
      std::move(models), budget, ledger_.load(),
      ModelPool::Callbacks{
          .save_ledger = [this](const std::string& ledger) { ledger_.save(ledger); },
          .on_reply = [this](const Reply& reply) { receive(reply); },
          .on_change = [this] { loop_.post([this] { signals_.wake(); }); }});
}

/// On the pool's thread.
void PromptDispatcher::receive(const Reply& reply) {
  try {
    archive_.put_reply(reply);
  } catch (const std::exception& error) {
    // It is paid for, so it waits in memory, and `process_replies` writes it before using it.
    loop_.post([this, error = std::runtime_error(error.what())] { signals_.fail(error); });
  }
  loop_.post([this, reply] {
    sent_.erase(reply.prompt);
    replies_[reply.prompt] = reply;
    signals_.wake();
  });
}

void PromptDispatcher::announce_trouble() {
  for (const ModelStatus& model : status()) {
    const std::string before = std::exchange(announced_trouble_[model.name], model.trouble);
    if (!model.trouble.empty() && model.trouble != before) {
      signals_.announce({.text = fmt::format("model {}: {}", model.name, model.trouble)});
    }
    signals_.outage(model.name, model.available ? "" : model.trouble);
  }
}

const ModelSettings* PromptDispatcher::settings_of(const std::string& model) const {
  const auto found = std::ranges::find(models_, model, &ModelSettings::name);
  return found != models_.end() ? &*found : nullptr;
}

std::vector<ModelStatus> PromptDispatcher::status() const {
  const std::vector<ModelStatus> called = pool_->status();
  std::vector<ModelStatus> all;
  for (const ModelSettings& model : models_) {
    const auto found = std::ranges::find(called, model.name, &ModelStatus::name);
    all.push_back(found != called.end() ? *found : ModelStatus{.name = model.name});
    // Until its replies are judged, nobody knows that the money was lost.
    if (all.back().awaits_kernel && has_unjudged_replies(model.name)) {
      all.back().available = true;
      all.back().trouble.clear();
    }
  }
  return all;
}

std::string PromptDispatcher::earlier_backoff() const {
  return std::ranges::any_of(pool_->status(), &ModelStatus::awaits_kernel) ? ""
                                                                           : pool_->last_backoff();
}

bool PromptDispatcher::has_unjudged_replies(const std::string& model) const {
  const auto is_its = [&](const auto& entry) { return entry.second.model == model; };
  return std::ranges::any_of(awaited_, is_its) || std::ranges::any_of(replies_, is_its);
}

bool PromptDispatcher::available(const std::string& model) const {
  return std::ranges::any_of(
      status(), [&](const ModelStatus& other) { return other.name == model && other.available; });
}

ModelChoices PromptDispatcher::choices() const {
  std::set<PromptKind> covered;
  for (const ModelSettings& model : models_) {
    if (available(model.name)) covered.insert(model.roles.begin(), model.roles.end());
  }
  ModelChoices choices;
  for (const ModelSettings& model : models_) {
    ModelChoice choice = choice_of(model);
    if (!available(model.name)) {
      std::erase_if(choice.roles, [&](PromptKind role) { return covered.contains(role); });
    }
    if (!choice.roles.empty()) choices.push_back(std::move(choice));
  }
  return choices;
}

bool PromptDispatcher::parked(const OpenPrompt& prompt) const {
  const ModelSettings* model = settings_of(prompt.model);
  return (model == nullptr || model->api == Api::exchange) && !replies_.contains(prompt.id) &&
         !conversations_.is_pending(prompt.id);
}

Prompt PromptDispatcher::parked_prompt(const OpenPrompt& prompt) const {
  if (prompt.tool_use == ToolUse::conversation) {
    const ModelSettings* model = settings_of(prompt.model);
    auto request = conversations_.next_request(prompt, model != nullptr ? *model : ModelSettings{});
    if (request) return std::move(request->prompt);
  }
  return archive_.prompt(prompt.id).value();
}

void PromptDispatcher::send(const ProblemNames& problems) {
  connect_if_quiet();
  if (next_settings_) return;
  pool_->restrict_to({problems.begin(), problems.end()});
  std::vector<const OpenPrompt*> waiting;
  std::map<std::string, int> calls;
  for (const auto& [sequence, prompt] : store_.prompts()) {
    if (std::ranges::count(problems, prompt.problem) == 0) continue;
    if (sent_.contains(prompt.id)) {
      ++calls[prompt.model];
    } else if (!parked(prompt) && !replies_.contains(prompt.id) &&
               !conversations_.is_pending(prompt.id)) {
      waiting.push_back(&prompt);
    }
  }
  std::ranges::sort(waiting, {}, [](const OpenPrompt* prompt) {
    return std::pair(urgency(*prompt), prompt->sequence);
  });

  for (const OpenPrompt* prompt : waiting) {
    // The rest wait here, where a more urgent prompt can still overtake them.
    if (calls[prompt->model] >= settings_of(prompt->model)->concurrency) continue;
    if (has_unread_reply(*prompt)) continue;  // from the pool before `connect`, and on its way
    if (prompt->tool_use == ToolUse::conversation) {
      auto request = conversations_.next_request(*prompt, *settings_of(prompt->model)).value();
      pool_->send(std::move(request.prompt), std::move(request.dialogue));
    } else {
      pool_->send(archive_.prompt(prompt->id).value());
    }
    sent_.insert(prompt->id);
    ++calls[prompt->model];
  }
}

bool PromptDispatcher::awaits_reply(const std::string& problem) const {
  // The pool archives a reply before it ends the call, so this order misses none.
  return calls_in_flight(problem) > 0 ||
         std::ranges::any_of(store_.prompts(), [&](const auto& entry) {
           return entry.second.problem == problem && has_unread_reply(entry.second);
         });
}

bool PromptDispatcher::busy(const std::string& problem) const {
  if (conversations_.busy(problem)) return true;
  return std::ranges::any_of(store_.prompts(), [&](const auto& entry) {
    const OpenPrompt& prompt = entry.second;
    return prompt.problem == problem && !parked(prompt) && !conversations_.is_pending(prompt.id) &&
           (replies_.contains(prompt.id) || available(prompt.model));
  });
}

}  // namespace kevo
