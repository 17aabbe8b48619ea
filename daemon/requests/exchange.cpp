// The requests by which a user or an outside model reads prompts and answers them.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/handlers.hpp"
#include "evo/prompts/prompt_writer.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_told_tokens = 100'000'000;

std::optional<OpenPrompt> find_open_prompt(Backend& backend, const Id& id) {
  for (const auto& [sequence, open] : backend.store().prompts()) {
    if (open.id == id) return open;
  }
  return std::nullopt;
}

/// As `ask` lists it: its text is all that the model must read.
api::PromptDetails waiting_prompt(Backend& backend, const OpenPrompt& open) {
  const Prompt prompt = backend.scheduler.models().parked_prompt(open);
  api::PromptDetails details{open.id, std::string(name_of(open.kind)), open.problem, open.model,
                             prompt.text()};
  details.turns = prompt.turns;
  details.news = details.prompt;
  if (open.tool_use != ToolUse::conversation) return details;
  const agents::Turns turns = backend.archive().turns(open.id);
  details.turn = static_cast<int>(turns.size()) + 1;
  if (!turns.empty()) details.news = agents::results_text(turns.back());
  return details;
}

/// Throws Error unless it waits for `tell`.
OpenPrompt prompt_to_answer(Backend& backend, const Id& id) {
  const std::optional<OpenPrompt> open = find_open_prompt(backend, id);
  if (!open || backend.archive().reply(id)) {
    throw Error(fmt::format("the prompt {} already has a reply. `kevo ask` lists the open ones",
                            short_id(id)));
  }
  if (backend.scheduler.models().conversations().is_pending(id)) {
    throw Error(fmt::format(
        "the last turn of {} still has calls to carry out. `kevo run {} --until-idle` does that "
        "where the device is",
        short_id(id), open->problem));
  }
  if (!backend.scheduler.models().parked(*open)) {
    throw Error(fmt::format("the prompt {} is for the model {}. `kevo ask` lists those for you",
                            short_id(id), open->model));
  }
  return *open;
}

/// Why a turn is more likely a slip than meant. Or empty.
std::string fault_in_turn(const Reply& turn, const agents::Turns& earlier) {
  if (!earlier.empty() && earlier.back().native == turn.native) {
    return "It is the same as the last turn.";
  }
  if (turn.calls.empty()) {
    return "It calls no tool. Start each call with a line such as `CALL evaluate`, or end the "
           "branch with `CALL give_up`.";
  }
  const auto bad = std::ranges::find_if(turn.calls, &AgentCall::is_error);
  if (bad == turn.calls.end()) return "";
  return fmt::format("Call {}, of {}: {}", bad - turn.calls.begin() + 1, bad->tool,
                     bad->result.value());
}

api::Told told_of_turn(Backend& backend, const Id& id) {
  const Reply turn = backend.archive().turns(id).back();
  api::Told told{.id = id, .turn = turn.turn, .results = agents::results_text(turn)};
  for (const AgentCall& call : turn.calls) {
    if (!call.kernel.empty() && std::ranges::count(told.kernels, call.kernel) == 0) {
      told.kernels.push_back(call.kernel);
    }
  }
  if (find_open_prompt(backend, id)) {
    told.state = turn.note.empty() ? api::PromptState::needs_device : api::PromptState::needs_turn;
  }
  return told;
}

}  // namespace

api::PromptDetails prompt_details(Backend& backend, const Prompt& prompt) {
  api::PromptDetails details{prompt.id,      std::string(name_of(prompt.kind)),
                             prompt.problem, prompt.model,
                             prompt.text(),  backend.archive().reply(prompt.id)};
  details.turns = prompt.turns;
  if (const agents::Turns turns = backend.archive().turns(prompt.id); !turns.empty()) {
    details.reply = agents::transcript_of(turns);
  }
  return details;
}

std::optional<api::PromptDetails> if_waiting(Backend& backend, const Id& prompt) {
  const std::optional<OpenPrompt> open = find_open_prompt(backend, prompt);
  if (!open || !backend.scheduler.models().parked(*open)) return std::nullopt;
  return waiting_prompt(backend, *open);
}

std::vector<api::PromptDetails> ask(Backend& backend, const api::SomeProblems& request) {
  const ProblemNames names = backend.names(request.problems);
  backend.scheduler.models().process_replies();
  std::vector<api::PromptDetails> prompts;
  for (const auto& [sequence, open] : backend.store().prompts()) {
    if (backend.scheduler.models().parked(open) && std::ranges::count(names, open.problem) > 0) {
      prompts.push_back(waiting_prompt(backend, open));
    }
  }
  return prompts;
}

void tell(Backend& backend, const api::TellRequest& request, const CallerOf<api::Told>& caller) {
  PromptDispatcher& models = backend.scheduler.models();
  const Id id = backend.find_id(request.id, {RecordKind::prompt}, "`kevo ask` lists the open ones");
  const OpenPrompt prompt = prompt_to_answer(backend, id);
  require_text(request.reply, "reply");
  if (request.tokens > max_told_tokens) throw Error("--tokens is more than any reply can take");
  Reply reply{.prompt = id,
              .model = prompt.model,
              .text = request.reply,
              .input_tokens = estimate_tokens(models.parked_prompt(prompt).text()),
              .output_tokens = request.tokens ? static_cast<std::int64_t>(*request.tokens)
                                              : estimate_tokens(request.reply),
              .created = wall_time()};
  std::string fault;
  if (prompt.tool_use == ToolUse::conversation) {
    const agents::Turns earlier = backend.archive().turns(id);
    reply.turn = static_cast<int>(earlier.size()) + 1;
    fault = fault_in_turn(models.conversations().read(prompt, reply), earlier);
  } else if (prompt.tool_use == ToolUse::none) {
    fault = models.fault_in(prompt, request.reply);
  }
  if (!fault.empty() && !request.force) {
    throw Error(
        fmt::format("the prompt {} stays open; fix the reply, or hand it in as it is with "
                    "--force. {}",
                    short_id(id), fault));
  }
  if (reply.turn > 0) {
    return models.conversations().take(prompt, reply, [&backend, caller, id] {
      caller.attempt([&] { caller.answer(told_of_turn(backend, id)); });
    });
  }

  const Step step = models.tell(prompt, reply);
  backend.scheduler.wake();
  api::Told told{id};
  for (const Job& job : step.jobs) told.kernels.push_back(job.kernel.id);
  for (const Prompt& next : step.prompts) {
    const std::optional<api::PromptDetails> waiting = if_waiting(backend, next.id);
    told.prompts.push_back(waiting ? *waiting : prompt_details(backend, next));
  }
  caller.answer(told);
}

}  // namespace kevo::requests
