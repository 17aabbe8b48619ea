#include "daemon/scheduling/conversations.hpp"

#include <algorithm>
#include <utility>

namespace kevo {
namespace {

constexpr std::chrono::seconds wait_for_device{1};

bool is_unconcluded(const agents::Turns& turns) {
  return !turns.empty() && turns.back().note.empty();
}

/// Compiling a kernel does not have it screened.
bool has_tried(const agents::Turns& turns, const Id& kernel) {
  const auto tries = [&](const AgentCall& call) {
    return call.kernel == kernel && call.tool != "compile";
  };
  return std::ranges::any_of(
      turns, [&](const Reply& turn) { return std::ranges::any_of(turn.calls, tries); });
}

}  // namespace

Conversations::Conversations(Archive& archive, SearchStore& store, const Signals& signals,
                             Listener listener)
    : archive_(archive), store_(store), signals_(signals), listener_(std::move(listener)) {}

void Conversations::use_tools(Tools& tools) {
  tools_ = &tools;
  tool_list_ = agents::with_give_up(tools.list({.one_problem = true}));
  for (const auto& [sequence, open] : store_.prompts()) {
    if (open.tool_use != ToolUse::conversation) continue;
    agents::Turns turns = archive_.turns(open.id);
    if (!is_unconcluded(turns)) continue;
    turns.back() = read(open, turns.back());
    pending_[open.id] = {.open = open, .turns = std::move(turns)};
  }
}

std::optional<agents::TurnRequest> Conversations::next_request(const OpenPrompt& open,
                                                               const ModelSettings& model) const {
  const agents::Turns turns = archive_.turns(open.id);
  if (is_unconcluded(turns)) return std::nullopt;
  return agents::next_request(archive_.prompt(open.id).value(), turns, tool_list_,
                              model.url.empty() ? "text" : name_of(model.api),
                              model.context_tokens - model.max_output_tokens);
}

Reply Conversations::read(const OpenPrompt& open, Reply turn) const {
  const Id parent = archive_.prompt(open.id).value().kernel;
  agents::read_turn(turn, tool_list_, archive_.kernel(parent).value_or(Kernel{}).candidate.source,
                    store_.added(open.problem).problem->target);
  return turn;
}

void Conversations::take(const OpenPrompt& open, const Reply& turn, Task waiter) {
  archive_.put_reply(read(open, turn));
  pending_[open.id] = {.open = open, .turns = archive_.turns(open.id), .waiter = std::move(waiter)};
  signals_.wake();
}

void Conversations::advance(const ProblemNames& problems) {
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    Pending& pending = entry->second;
    const std::vector<AgentCall>& calls = pending.turns.back().calls;
    const auto next = std::ranges::find_if(calls, [](const auto& call) { return !call.result; });
    if (next == calls.end()) {
      conclude(pending);
      const Task waiter = std::move(pending.waiter);
      entry = pending_.erase(entry);
      if (waiter) waiter();
      continue;
    }
    ++entry;
    if (pending.unsaved) archive_.put_reply(pending.turns.back());
    pending.unsaved = false;
    if (pending.lacked_device && pending.waiter) std::exchange(pending.waiter, nullptr)();
    const bool is_wanted = pending.waiter || std::ranges::count(problems, pending.open.problem) > 0;
    const bool rests =
        pending.lacked_device && Clock::now() < *pending.lacked_device + wait_for_device;
    if (is_wanted && !pending.running && !rests && can_call(pending)) {
      start_call(pending, static_cast<std::size_t>(next - calls.begin()));
    }
  }
}

bool Conversations::can_call(const Pending& pending) const {
  return !pending.lacked_device || tools_->has_device(pending.open.problem);
}

bool Conversations::busy(const std::string& problem) const {
  return std::ranges::any_of(pending_, [&](const auto& entry) {
    return entry.second.open.problem == problem && can_call(entry.second);
  });
}

void Conversations::start_call(Pending& pending, std::size_t index) {
  const Prompt prompt = archive_.prompt(pending.open.id).value();
  const AgentCall& call = pending.turns.back().calls[index];
  pending.running = true;
  pending.lacked_device.reset();
  // An entry stays in `pending_` for as long as one of its calls has no result.
  tools_->call({.tool = call.tool,
                .arguments = agents::resolved_arguments(call, pending.turns, prompt.kernel),
                .problems = {prompt.problem},
                .by = {.model = prompt.model,
                       .idea = prompt.idea,
                       .parent = prompt.kernel,
                       .island = prompt.island,
                       .prompt = prompt.id,
                       .conversation = prompt.id}},
               {.done = [this, &pending, index](const api::ToolResult& result) {
                 finish_call(pending, index, result);
               }});
}

void Conversations::finish_call(Pending& pending, std::size_t index,
                                const api::ToolResult& result) {
  pending.running = false;
  signals_.wake();
  if (result.needs_device) {
    pending.lacked_device = Clock::now();
    return;
  }
  const bool is_new = !result.kernel.empty() && !has_tried(pending.turns, result.kernel);
  AgentCall& call = pending.turns.back().calls[index];
  call.result = result.text.empty() ? "Done." : result.text;  // Some APIs take no empty result.
  call.is_error = result.is_error;
  call.kernel = result.kernel;
  call.time_ms = result.time_ms;
  pending.unsaved = true;
  if (is_new) listener_.on_kernel(pending.open, result.kernel);
}

/// The search hears of each turn once, in the write that concludes it.
void Conversations::conclude(const Pending& pending) {
  const Prompt prompt = archive_.prompt(pending.open.id).value();
  Reply turn = pending.turns.back();
  if (const std::optional<Reply> closing = agents::closing_reply(pending.turns, prompt.turns)) {
    archive_.put_reply(turn);
    listener_.on_end(pending.open, *closing);
  } else {
    turn.note = agents::note_after(turn, prompt.turns);
    store_.on_turn(prompt, turn);
  }
}

}  // namespace kevo
