// The half of PromptDispatcher that brings replies to the search, and their outcomes to the pool.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/scheduling/prompt_dispatcher.hpp"
#include "evo/replies/reply_parser.hpp"

namespace kevo {

std::string PromptDispatcher::fault_in(const OpenPrompt& prompt, const std::string& text) const {
  if (prompt.kind == PromptKind::ideas) {
    return parse_ideas(text).empty() ? "The reply has no numbered or bulleted list of ideas." : "";
  }
  const Id parent = archive_.prompt(prompt.id).value().kernel;
  const std::string source = archive_.kernel(parent).value_or(Kernel{}).candidate.source;
  return parse_code(text, source, store_.added(prompt.problem).problem->target).fault;
}

Step PromptDispatcher::tell(const OpenPrompt& prompt, const Reply& reply) {
  archive_.put_reply(reply);
  replies_[prompt.id] = reply;
  return process(prompt, reply);
}

void PromptDispatcher::process_replies() {
  std::vector<OpenPrompt> answered;
  std::vector<OpenPrompt> outdated;
  for (const auto& [sequence, prompt] : store_.prompts()) {
    if (replies_.contains(prompt.id)) {
      answered.push_back(prompt);
    } else if (prompt.version != store_.added(prompt.problem).record.version &&
               !sent_.contains(prompt.id) && !conversations_.is_pending(prompt.id) &&
               !has_unread_reply(prompt)) {
      outdated.push_back(prompt);
    }
  }
  for (const OpenPrompt& prompt : outdated) store_.close_unanswered(prompt);
  for (const OpenPrompt& prompt : answered) {
    const Reply reply = replies_.at(prompt.id);
    if (reply.turn > 0) {
      conversations_.take(prompt, reply);
      replies_.erase(prompt.id);
      continue;
    }
    if (!archive_.reply(prompt.id)) archive_.put_reply(reply);
    if (prompt.tool_use == ToolUse::own) {
      end_branch(prompt, reply);
      continue;
    }
    const Step step = process(prompt, reply);
    if (prompt.kind == PromptKind::ideas || reply.ending == Ending::failed) continue;
    if (!step.jobs.empty()) {
      awaited_[step.jobs.front().kernel.id] = {.problem = prompt.problem, .model = reply.model};
      continue;
    }
    std::string reason = reply.ending == Ending::complete
                             ? fault_in(prompt, reply.text)
                             : fmt::format("{}, {}", name_of(reply.ending), reply.detail);
    if (reason.empty()) reason = "it repeats a known kernel";
    record_miss(reply, reason);
  }
  record_verdicts();
  announce_trouble();
}

void PromptDispatcher::record_miss(const Reply& reply, const std::string& reason) {
  pool_->record_result(reply.model, KernelResult::unusable,
                       headline(reason.substr(0, reason.find(". ")), 120));
}

/// Only the agent's own kernels say anything of its model.
void PromptDispatcher::await_verdict(const OpenPrompt& prompt, const Id& kernel) {
  const ModelSettings* model = settings_of(prompt.model);
  const Kernel written = archive_.kernel(kernel).value_or(Kernel{});
  if (model != nullptr && model->api != Api::exchange && written.prompt == prompt.id &&
      written.origin == Origin::model) {
    awaited_[kernel] = {.problem = prompt.problem, .model = prompt.model};
  }
}

void PromptDispatcher::end_branch(const OpenPrompt& prompt, const Reply& closing) {
  process(prompt, closing);
  if (closing.ending == Ending::failed) return;
  const std::vector<Id> kernels = store_.kernels_of(archive_.prompt(prompt.id).value());
  if (kernels.empty()) record_miss(closing, "its agent wrote no kernel");
  if (prompt.tool_use == ToolUse::own) {
    for (const Id& kernel : kernels) await_verdict(prompt, kernel);
  }
  signals_.announce(
      {.kind = EventKind::note,
       .problem = prompt.problem,
       .text = fmt::format("the agent of the prompt {} ended with {}{}", short_id(prompt.id),
                           counted(std::ssize(kernels), "kernel"),
                           closing.turn > 0 ? ", after " + counted(closing.turn, "turn") : "")});
}

/// The pool archives a reply before the loop hears of it.
bool PromptDispatcher::has_unread_reply(const OpenPrompt& prompt) const {
  if (prompt.tool_use != ToolUse::conversation) return archive_.reply(prompt.id).has_value();
  if (conversations_.is_pending(prompt.id)) return false;
  const std::vector<Reply> turns = archive_.turns(prompt.id);
  return replies_.contains(prompt.id) || (!turns.empty() && turns.back().note.empty());
}

void PromptDispatcher::record_verdicts() {
  std::erase_if(awaited_, [&](const auto& entry) {
    const auto& [id, awaited] = entry;
    if (std::ranges::any_of(store_.jobs(),
                            [&](const auto& job) { return job.second.kernel.id == entry.first; })) {
      return false;
    }
    const auto judgement = archive_.standing(store_.added(awaited.problem).record.context, id);
    if (!judgement || judgement->verdict == Verdict::evaluator_error) return true;
    const KernelResult result = judgement->verdict == Verdict::ok ? KernelResult::right
                                : judgement->verdict == Verdict::compile_error
                                    ? KernelResult::unusable
                                    : KernelResult::wrong;
    pool_->record_result(awaited.model, result, std::string(name_of(judgement->verdict)));
    return true;
  });
}

Step PromptDispatcher::process(const OpenPrompt& prompt, const Reply& reply) {
  // The archive may have travelled without its kevo.toml.
  ModelChoices models = choices();
  if (models.empty()) models.push_back(choice_of({.name = prompt.model}));
  Step step = store_.on_reply(prompt, reply, models);
  replies_.erase(reply.prompt);

  if (reply.ending != Ending::complete) {
    signals_.announce({.problem = prompt.problem,
                       .text = fmt::format("the reply from {} is {}: {}", reply.model,
                                           name_of(reply.ending), headline(reply.detail, 200))});
  } else if (prompt.kind == PromptKind::ideas) {
    signals_.announce(
        {.kind = EventKind::ideas,
         .problem = prompt.problem,
         .text =
             fmt::format("{} from {}", counted(std::ssize(step.ideas), "new idea"), reply.model)});
  }
  return step;
}

}  // namespace kevo
