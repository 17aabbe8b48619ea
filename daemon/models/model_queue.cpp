#include "daemon/models/model_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.hpp"

namespace kevo::models {
namespace {

constexpr int max_paid_failures = 3;
constexpr std::int64_t cap_step = 500;

/// A bound on the request's tokens: one for each byte, and an earlier turn's hidden reasoning.
std::int64_t bytes_of(const Call& call) {
  constexpr std::int64_t framing = 128;
  std::int64_t bytes = std::ssize(call.prompt.stable) + std::ssize(call.prompt.request);
  for (const api::ToolInfo& tool : call.dialogue.tools) {
    bytes += framing + std::ssize(tool.description) + std::ssize(tool.schema);
  }
  for (const Reply& turn : call.dialogue.turns) {
    bytes += framing + turn.output_tokens + std::ssize(turn.text) + std::ssize(turn.note);
    for (const AgentCall& made : turn.calls) {
      bytes += framing + std::ssize(made.arguments) + std::ssize(made.result.value());
    }
  }
  return bytes;
}

bool is_answer(Result result) {
  return result == Result::complete || result == Result::truncated ||
         result == Result::interrupted || result == Result::refused;
}

bool needs_operator(Result result) {
  return result == Result::bad_key || result == Result::no_credit || result == Result::not_found;
}

std::string coding_agent_fix(Result result, const std::string& program) {
  if (result == Result::no_credit) return "kevo carries on when the limit ends";
  if (result == Result::bad_key) return "run " + program + " and log in, and kevo will carry on";
  return "install or update " + program + ", and check command and model";
}

}  // namespace

ModelQueue::ModelQueue(ModelSettings settings, const BudgetSettings& budget, bool has_key)
    : settings_(std::move(settings)),
      has_key_(has_key),
      cap_(settings_),
      losses_(budget.usd_without_kernel) {}

void ModelQueue::push(Prompt prompt, Dialogue dialogue) {
  ++open_calls_;
  Reply reply{.prompt = prompt.id,
              .model = settings_.name,
              .ending = Ending::failed,
              .turn = dialogue.turn};
  if (!dialogue.tools.empty()) reply.form = name_of(settings_.api);
  waiting_.push_back(
      {.prompt = std::move(prompt), .dialogue = std::move(dialogue), .reply = std::move(reply)});
  last_prompt_bytes_ = bytes_of(waiting_.back());
}

std::optional<Call> ModelQueue::next(const Ledger& ledger, const ProblemFilter& problems,
                                     Timestamp now) {
  const int limit = health_.is_paused() ? 1 : settings_.concurrency;
  const auto first = std::ranges::find_if(waiting_, [&](const Call& call) {
    return !problems || problems->contains(call.prompt.problem);
  });
  if (first == waiting_.end() || in_flight_ >= limit || !health_.may_call(now) ||
      !missing_budget(settings_, ledger.budget()).empty()) {
    return std::nullopt;
  }
  const std::int64_t bytes = bytes_of(*first);
  const std::int64_t cap = cap_for(ledger, *first);
  const Cost worst = worst_cost_at(bytes, cap);
  if (!ledger.can_reserve(worst) ||
      !losses_.allows(worst.usd, full_call_usd(bytes), ledger.reserved_for(name()).usd, now)) {
    return std::nullopt;
  }

  Call call = std::move(*first);
  waiting_.erase(first);
  ++in_flight_;
  call.cap = cap;
  call.worst = worst_usage_at(bytes, cap);
  call.started = now;
  if (!call.deadline)
    call.deadline = now + static_cast<Timestamp>(settings_.deadline_seconds * 1e3);
  return call;
}

std::optional<Reply> ModelQueue::conclude(Call call, Outcome outcome, Ledger& ledger,
                                          Timestamp now) {
  --in_flight_;
  const Usage usage = outcome.usage.value_or(call.worst);
  call.reply.input_tokens += usage.input;
  call.reply.output_tokens += usage.output;
  const double usd = cost_of(usage, settings_.usd_per_mtok).usd;
  call.reply.usd += usd;
  losses_.spend(usd, now);
  if (settings_.api != Api::command && usage.output > call.cap) {
    overrun_ = std::max(overrun_, usage.output);
  }

  const bool again = is_answer(outcome.result) ? take_answer(call, std::move(outcome), ledger, now)
                                               : take_failure(call, outcome, now);
  if (!again) return std::move(call.reply);
  waiting_.push_front(std::move(call));
  return std::nullopt;
}

std::vector<Reply> ModelQueue::give_up(const Ledger& ledger, Timestamp now) {
  std::vector<Reply> replies;
  std::erase_if(waiting_, [&](const Call& call) {
    bool hopeless = call.deadline && now >= *call.deadline;
    if (call.reply.ending == Ending::truncated) {
      const std::int64_t bytes = bytes_of(call);
      const std::int64_t cap = cap_for(ledger, call);
      const Cost worst = worst_cost_at(bytes, cap);
      hopeless = hopeless || cap <= call.cap || !ledger.shortfall(worst).empty() ||
                 !losses_.trouble(worst.usd, full_call_usd(bytes), now).empty();
    }
    if (hopeless) replies.push_back(call.reply);
    return hopeless;
  });
  return replies;
}

void ModelQueue::record_result(KernelResult result, std::string reason, Timestamp now) {
  if (costs_money(settings_)) losses_.record(result, std::move(reason), now);
}

ModelStatus ModelQueue::status(const Ledger& ledger, Timestamp now) const {
  const Cost spent = ledger.spent_on(settings_.name);
  ModelStatus status{
      .name = settings_.name, .calls = open_calls_, .spent_usd = spent.usd, .tokens = spent.tokens};
  const std::int64_t bytes = waiting_.empty() ? last_prompt_bytes_ : bytes_of(waiting_.front());
  const Cost worst = worst_cost_at(bytes, cap_for(ledger, bytes));
  status.trouble = missing_budget(settings_, ledger.budget());
  if (status.trouble.empty()) {
    status.trouble = losses_.trouble(worst.usd, full_call_usd(bytes), now);
    status.awaits_kernel = !status.trouble.empty();
  }
  if (status.trouble.empty()) status.trouble = ledger.shortfall(worst);
  // With no prompt to probe it with, a paused model has to ask for one.
  const bool wants_probe = status.calls == 0 && health_.may_call(now);
  status.available = status.trouble.empty() && (!health_.is_paused() || wants_probe);
  if (status.trouble.empty()) status.trouble = health_.trouble();
  if (status.trouble.empty() && overrun_ > 0) {
    status.trouble =
        fmt::format("a reply took {} tokens, more than its cap; try the other cap_field", overrun_);
  }
  if (status.trouble.empty()) status.trouble = warning_;
  return status;
}

Usage ModelQueue::worst_usage_at(std::int64_t prompt_bytes, std::int64_t cap) const {
  return worst_usage(prompt_bytes, std::max(cap, overrun_));
}

Cost ModelQueue::worst_cost_at(std::int64_t prompt_bytes, std::int64_t cap) const {
  return cost_of(worst_usage_at(prompt_bytes, cap), settings_.usd_per_mtok);
}

double ModelQueue::full_call_usd(std::int64_t prompt_bytes) const {
  return worst_cost_at(prompt_bytes, settings_.max_output_tokens).usd;
}

std::int64_t ModelQueue::cap_for(const Ledger& ledger, std::int64_t prompt_bytes) const {
  const OutputNeeds needs = ledger.output_needs(name());
  const auto fits = [&](std::int64_t cap) {
    return ledger.shortfall(worst_cost_at(prompt_bytes, cap)).empty();
  };
  const std::int64_t minimum = cap_.minimum(needs, prompt_bytes);
  if (!fits(minimum)) return minimum;
  std::int64_t cap = cap_.preferred(needs, prompt_bytes);
  while (!fits(cap)) cap = std::max(cap - cap_step, minimum);
  return cap;
}

std::int64_t ModelQueue::cap_for(const Ledger& ledger, const Call& call) const {
  const std::int64_t bytes = bytes_of(call);
  return call.reply.ending == Ending::truncated ? cap_.preferred({2 * call.cap}, bytes)
                                                : cap_for(ledger, bytes);
}

bool ModelQueue::take_answer(Call& call, Outcome outcome, Ledger& ledger, Timestamp now) {
  health_.recover();
  // llama.cpp's Responses endpoint calls an answer complete even when the cap cut it.
  if (settings_.api == Api::openai_responses && outcome.result == Result::complete &&
      outcome.usage && outcome.usage->output == call.cap) {
    outcome.result = Result::truncated;
    outcome.detail = "the answer fills its cap";
  }
  call.reply.text = std::move(outcome.text);
  call.reply.detail = std::move(outcome.detail);
  if (outcome.result == Result::complete) {
    call.reply.ending = Ending::complete;
    if (!call.dialogue.tools.empty()) {
      call.reply.calls = std::move(outcome.calls);
      call.reply.native = std::move(outcome.native);
    }
    if (outcome.usage) {
      ledger.add_output_need(name(), outcome.usage->output + outcome.usage->output / 8);
    }
    warning_.clear();
    return false;
  }
  if (outcome.result == Result::refused) {
    call.reply.ending = Ending::refused;
    warning_ = "it declined the last prompt: " + call.reply.detail;
    return false;
  }
  call.reply.ending = Ending::truncated;
  if (outcome.result == Result::interrupted) {
    warning_ = "its last reply ended early: " + call.reply.detail;
    return false;
  }
  ledger.add_output_need(name(), 2 * call.cap);
  warning_ = fmt::format("a reply was cut at {} tokens; lower --effort, or raise max_output_tokens",
                         call.cap);
  const bool has_time = now + 2 * (now - call.started) < *call.deadline;
  return has_time && cap_for(ledger, call) > call.cap;
}

bool ModelQueue::take_failure(Call& call, const Outcome& outcome, Timestamp now) {
  const bool raised = call.cap > settings_.max_output_tokens;
  if (outcome.result == Result::rejected && (outcome.blames_cap || raised) &&
      cap_.lower_below(call.cap)) {
    return call.reply.ending != Ending::truncated;
  }
  health_.fail({.trouble = trouble_of(outcome),
                .needs_operator = needs_operator(outcome.result),
                .hint_ms = outcome.retry_after_ms,
                .started = call.started},
               now);
  if (call.reply.ending == Ending::failed) call.reply.detail = outcome.detail;
  if (outcome.result == Result::rejected) return false;
  const bool paid = !outcome.usage || outcome.usage->input + outcome.usage->output > 0;
  if (paid && ++call.paid_failures >= max_paid_failures) return false;
  // The prompt cannot be at fault, so it waits for as long as the model is away.
  if (outcome.result == Result::unreachable || needs_operator(outcome.result))
    call.deadline.reset();
  return true;
}

std::string ModelQueue::trouble_of(const Outcome& outcome) const {
  std::string fix = "retrying";
  if (settings_.coding_agent && needs_operator(outcome.result)) {
    fix = coding_agent_fix(outcome.result, settings_.command.at(0));
  } else if (outcome.result == Result::rejected) {
    fix = contains(outcome.detail, "header") ? "add it with --header, or headers in kevo.toml"
                                             : "check this model's settings";
  } else if (outcome.result == Result::no_credit) {
    fix = "add credit or quota to the account, and kevo will carry on";
  } else if (outcome.result == Result::not_found) {
    fix = settings_.api == Api::command ? "check command" : "check url, api and the model's name";
  } else if (outcome.result == Result::bad_key && settings_.key_env.empty()) {
    fix = "set key_env to the variable that holds the key";
  } else if (outcome.result == Result::bad_key) {
    fix = fmt::format("{} {} and restart kevod", has_key_ ? "put a valid key in" : "set",
                      settings_.key_env);
  }
  return outcome.detail + "; " + fix;
}

}  // namespace kevo::models
