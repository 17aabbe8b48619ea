#include "daemon/models/wire/failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "evo/replies/answer.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

using Phrases = std::initializer_list<std::string_view>;

bool has_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return text.find(phrase) != std::string::npos; });
}

std::string_view message_of(const Node& error) {
  for (const Node& place : {error["message"], error["detail"], error["type"], error}) {
    if (!place.text().empty()) return trim(place.text());
  }
  return "no reason given";
}

/// The message and every code that providers put beside it, in lower case.
std::string clues_in(const Node& error, std::string_view message) {
  std::string clues =
      fmt::format("{} {} {} {} {}", message, error["type"].text(), error["code"].text(),
                  error["details"]["error_code"].text(), error["metadata"]["error_type"].text());
  for (const Node& detail : error["details"].items()) {
    for (const Node& violation : detail["violations"].items()) {
      clues.append(" ").append(violation["quotaId"].text());
    }
  }
  return replies::lowercase(clues);
}

// Not "exceeded your current quota": Gemini words a per-minute limit so too.
bool says_no_credit(std::string_view clues) {
  return has_any(clues,
                 {"insufficient_quota", "credit_balance_exhausted", "credit balance is too",
                  "usage_limit_exceeded", "spend_limit", "reached your specified", "billing_error",
                  "insufficient balance", "balance is insufficient", "perday", "limit: 0"});
}

bool says_overflow(std::string_view clues) {
  return has_any(clues,
                 {"context_length_exceeded", "exceeds the context window", "maximum context length",
                  "exceed_context_size_error", "input token count", "prompt is too long"});
}

Result result_of(int status, std::string_view clues) {
  if (status == 402 || says_no_credit(clues)) return Result::no_credit;
  if (status == 403 && has_any(clues, {"moderation", "flagged"})) return Result::refused;
  if (status == 401 || status == 403 ||
      has_any(clues, {"authentication_error", "api key not valid", "valid api key"})) {
    return Result::bad_key;
  }
  if (status == 404 || status == 405 || status / 100 == 3) return Result::not_found;
  if (status == 429) return Result::transient;
  if (says_overflow(clues)) return Result::rejected;
  return status == 408 || status == 409 || status >= 500 ? Result::transient : Result::rejected;
}

std::int64_t hint_in(const Node& error) {
  for (const Node& detail : error["details"].items()) {
    if (detail["retryDelay"].exists()) return milliseconds_in(detail["retryDelay"].text());
  }
  return static_cast<std::int64_t>(error["retry_after"].number() * 1000);
}

Outcome failure(int status, const Node& error, std::string_view message, std::string_view label) {
  const std::string clues = clues_in(error, message);
  const Result result = result_of(status, clues);
  const bool overflow = result == Result::rejected && says_overflow(clues);
  Outcome outcome = free_failure(
      result,
      fmt::format("{}{}: {}", label,
                  overflow ? " (too long: lower context_tokens for this model)" : "", message));
  outcome.retry_after_ms = hint_in(error);
  outcome.blames_cap =
      overflow || has_any(clues, {"max_tokens", "max_completion_tokens", "max_output_tokens",
                                  "maxoutputtokens", "max_new_tokens"});
  return outcome;
}

}  // namespace

Outcome http_failure(int status, std::string_view body) {
  Node root = Node::parse(body);
  if (root.first().exists()) root = root.first();  // Gemini wraps it in an array.
  const Node error = root["error"].exists() ? root["error"] : root;
  const std::string_view message = root.exists() || body.empty() ? message_of(error) : trim(body);
  return failure(status, error, message, fmt::format("HTTP {}", status));
}

Outcome embedded_failure(const Node& error) {
  const std::int64_t code = error["code"].count();
  const int usual = error["type"].text() == "invalid_request_error" ? 400 : 529;
  return failure(code >= 400 && code < 600 ? static_cast<int>(code) : usual, error,
                 message_of(error), "the server reported an error");
}

std::int64_t milliseconds_in(std::string_view seconds) {
  const auto value = leading_number<double>(seconds);
  return value > 0 ? static_cast<std::int64_t>(std::min(value, 1e9) * 1000) : 0;
}

}  // namespace kevo::models
