#include "daemon/models/model_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kevo::models {
namespace {

constexpr int max_paid_failures = 3;
constexpr std::int64_t usual_bytes_per_token = 3;

std::int64_t bytes_of(const Prompt& prompt) {
  return std::ssize(prompt.stable) + std::ssize(prompt.request);
}

bool is_answer(Result result) {
  return result == Result::complete || result == Result::truncated || result == Result::refused;
}

bool needs_operator(Result result) {
  return result == Result::bad_key || result == Result::no_credit || result == Result::not_found;
}

}  // namespace

ModelQueue::ModelQueue(ModelSettings settings, bool has_key)
    : settings_(std::move(settings)), has_key_(has_key), usual_cap_(settings_.max_output_tokens) {}

void ModelQueue::push(Prompt prompt) {
  ++open_calls_;
  last_prompt_bytes_ = bytes_of(prompt);
  Reply reply{.prompt = prompt.id, .model = settings_.name, .ending = Ending::failed};
  waiting_.push_back({.prompt = std::move(prompt), .reply = std::move(reply)});
}

std::optional<Call> ModelQueue::next(const Ledger& ledger, Timestamp now) {
  const int limit = health_.is_paused() ? 1 : settings_.concurrency;
  if (waiting_.empty() || in_flight_ >= limit || !health_.may_call(now)) return std::nullopt;

  const std::int64_t bytes = bytes_of(waiting_.front().prompt);
  std::int64_t cap = waiting_.front().cap;
  if (cap == 0) {
    cap = shortfall(ledger, bytes, usual_cap_).empty() ? usual_cap_ : settings_.max_output_tokens;
  }
  if (!ledger.can_reserve(worst_cost_at(bytes, cap))) return std::nullopt;

  Call call = std::move(waiting_.front());
  waiting_.pop_front();
  ++in_flight_;
  call.cap = cap;
  call.worst = worst_usage_at(bytes, cap);
  call.started = now;
  if (!call.deadline)
    call.deadline = now + static_cast<Timestamp>(settings_.deadline_seconds * 1e3);
  return call;
}

std::optional<Reply> ModelQueue::conclude(Call call, Outcome outcome, Timestamp now) {
  --in_flight_;
  const Usage usage = outcome.usage.value_or(call.worst);
  call.reply.input_tokens += usage.input;
  call.reply.output_tokens += usage.output;
  call.reply.usd += cost_of(usage, settings_.usd_per_mtok).usd;
  if (settings_.api != Api::command && usage.output > call.cap) {
    overrun_ = std::max(overrun_, usage.output);
  }

  const bool again = is_answer(outcome.result) ? take_answer(call, std::move(outcome), now)
                                               : take_failure(call, outcome, now);
  if (!again) return std::move(call.reply);
  waiting_.push_front(std::move(call));
  return std::nullopt;
}

std::vector<Reply> ModelQueue::give_up(const Ledger& ledger, Timestamp now) {
  std::vector<Reply> replies;
  std::erase_if(waiting_, [&](const Call& call) {
    const bool late = call.deadline && now >= *call.deadline;
    const bool too_dear = call.reply.ending == Ending::truncated &&
                          !shortfall(ledger, bytes_of(call.prompt), call.cap).empty();
    if (late || too_dear) replies.push_back(call.reply);
    return late || too_dear;
  });
  return replies;
}

ModelStatus ModelQueue::status(const Ledger& ledger, Timestamp now) const {
  const Cost spent = ledger.spent_on(settings_.name);
  ModelStatus status{
      .name = settings_.name, .calls = open_calls_, .spent_usd = spent.usd, .tokens = spent.tokens};
  const Call* first = waiting_.empty() ? nullptr : &waiting_.front();
  status.trouble = shortfall(ledger, first ? bytes_of(first->prompt) : last_prompt_bytes_,
                             std::max(first ? first->cap : 0, settings_.max_output_tokens));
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

std::string ModelQueue::shortfall(const Ledger& ledger, std::int64_t prompt_bytes,
                                  std::int64_t cap) const {
  return ledger.shortfall(worst_cost_at(prompt_bytes, cap));
}

bool ModelQueue::take_answer(Call& call, Outcome outcome, Timestamp now) {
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
    usual_cap_ = std::max(usual_cap_, call.cap);
    warning_.clear();
    return false;
  }
  if (outcome.result == Result::refused) {
    call.reply.ending = Ending::refused;
    warning_ = "it declined the last prompt: " + call.reply.detail;
    return false;
  }
  call.reply.ending = Ending::truncated;
  warning_ = fmt::format("a reply was cut at {} tokens; raise max_output_tokens or lower effort",
                         call.cap);
  return raise_cap(call, now);
}

bool ModelQueue::take_failure(Call& call, const Outcome& outcome, Timestamp now) {
  health_.fail({.trouble = trouble_of(outcome),
                .needs_operator = needs_operator(outcome.result),
                .hint_ms = outcome.retry_after_ms,
                .started = call.started},
               now);
  if (call.reply.ending == Ending::failed) call.reply.detail = outcome.detail;
  if (outcome.result == Result::rejected) {
    usual_cap_ = settings_.max_output_tokens;  // A raised cap may be what did not fit.
    return false;
  }
  const bool paid = !outcome.usage || outcome.usage->input + outcome.usage->output > 0;
  if (paid && ++call.paid_failures >= max_paid_failures) return false;
  // The prompt cannot be at fault, so it waits for as long as the model is away.
  if (outcome.result == Result::unreachable || needs_operator(outcome.result))
    call.deadline.reset();
  return true;
}

bool ModelQueue::raise_cap(Call& call, Timestamp now) const {
  const std::int64_t room =
      settings_.context_tokens - bytes_of(call.prompt) / usual_bytes_per_token;
  const std::int64_t raised =
      std::min({2 * call.cap, settings_.max_output_tokens << settings_.cap_raises, room});
  const bool has_time = now + 2 * (now - call.started) < *call.deadline;
  if (raised <= call.cap || !has_time) return false;
  call.cap = raised;
  return true;
}

std::string ModelQueue::trouble_of(const Outcome& outcome) const {
  std::string cure = "retrying";
  if (outcome.result == Result::rejected) {
    cure = "check this model's settings";
  } else if (outcome.result == Result::no_credit) {
    cure = "add credit or quota to the account, and kevo will carry on";
  } else if (outcome.result == Result::not_found) {
    cure = settings_.api == Api::command ? "check command" : "check url, api and the model's name";
  } else if (outcome.result == Result::bad_key && settings_.key_env.empty()) {
    cure = "set key_env to the variable that holds the key";
  } else if (outcome.result == Result::bad_key) {
    cure = fmt::format("{} {} and restart kevod", has_key_ ? "put a valid key in" : "set",
                       settings_.key_env);
  }
  return outcome.detail + "; " + cure;
}

}  // namespace kevo::models
