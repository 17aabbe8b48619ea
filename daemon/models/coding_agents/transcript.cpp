#include "daemon/models/coding_agents/transcript.hpp"

#include <algorithm>

#include "evo/replies/answer.hpp"
#include "util/clock.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

/// Codex gives only a message.
Result codex_failure(std::string_view message) {
  const std::string said = replies::lowercase(message);
  if (contains(said, "usage limit") || contains(said, "out of credits") ||
      contains(said, "quota exceeded")) {
    return Result::no_credit;
  }
  if (contains(said, "status 401") || contains(said, "sign in again")) return Result::bad_key;
  if (contains(said, "status 404")) return Result::not_found;
  if (contains(said, "status 400") || contains(said, "context window")) return Result::rejected;
  return Result::transient;
}

}  // namespace

void Transcript::read(std::string_view output) {
  while (!outcome_) {
    const std::size_t end = output.find('\n', read_bytes_);
    if (end == std::string_view::npos) return;
    const Node event = Node::parse(output.substr(read_bytes_, end - read_bytes_));
    read_bytes_ = end + 1;
    agent_ == CodingAgent::codex ? read_codex(event) : read_claude_code(event);
  }
}

void Transcript::read_claude_code(const Node& event) {
  const std::string_view type = event["type"].text();
  if (type == "system" && event["subtype"].text() == "init") {
    begun_ = true;
    for (const Node& server : event["mcp_servers"].items()) {
      if (server["name"].text() == "kevo" && server["status"].text() == "failed") {
        outcome_ = free_failure(Result::not_found, "Claude Code could not start `kevo mcp`");
      }
    }
  } else if (type == "assistant") {
    error_ = event["error"].text();
    for (const Node& block : event["message"]["content"].items()) {
      if (block["type"].text() == "tool_use") ++tool_calls_;
    }
  } else if (type == "rate_limit_event") {
    const Node limit = event["rate_limit_info"];
    resets_.reset();
    if (limit["status"].text() == "rejected") resets_ = limit["resetsAt"].number();
  } else if (type == "result") {
    outcome_ = claude_code_outcome(event);
  }
}

Outcome Transcript::claude_code_outcome(const Node& result) const {
  const Node tokens = result["usage"];
  Usage usage{.cache_reads = tokens["cache_read_input_tokens"].count(),
              .cache_writes = tokens["cache_creation_input_tokens"].count(),
              .output = tokens["output_tokens"].count()};
  usage.input = tokens["input_tokens"].count() + usage.cache_reads + usage.cache_writes;
  const std::string_view subtype = result["subtype"].text();
  const std::int64_t status = result["api_error_status"].count();
  const std::string said(result["result"].text());
  if (subtype == "error_max_turns") return {.result = Result::complete, .usage = usage};
  // A failed call to the API is a "success" too, whose text is the error's.
  if (subtype == "success" && error_.empty() && status == 0) {
    return {.result = Result::complete, .text = said, .usage = usage};
  }

  Outcome outcome{.detail = said.empty() ? std::string(result["errors"].first().text()) : said,
                  .usage = usage};
  if (resets_ || error_ == "billing_error") {
    outcome.result = Result::no_credit;
    const auto resets = static_cast<Timestamp>(resets_.value_or(0) * 1000);
    outcome.retry_after_ms = std::max<Timestamp>(resets - wall_time(), 0);
  } else if (error_ == "authentication_failed") {
    outcome.result = Result::bad_key;
  } else if (status == 404) {
    outcome.result = Result::not_found;
  } else if (error_ == "invalid_request") {
    outcome.result = Result::rejected;
  }
  return outcome;
}

void Transcript::read_codex(const Node& event) {
  const std::string_view type = event["type"].text();
  const Node item = event["item"];
  if (type == "turn.started") {
    begun_ = true;
  } else if (type == "item.started" && item["type"].text() == "mcp_tool_call") {
    ++tool_calls_;
    message_.clear();
  } else if (type == "item.completed" && item["type"].text() == "agent_message") {
    message_ = item["text"].text();
  } else if (type == "turn.completed") {
    const Node tokens = event["usage"];
    outcome_ = Outcome{.result = Result::complete,
                       .text = message_,
                       .usage = Usage{.input = tokens["input_tokens"].count(),
                                      .cache_reads = tokens["cached_input_tokens"].count(),
                                      .output = tokens["output_tokens"].count()}};
  } else if (type == "turn.failed") {
    const std::string_view message = event["error"]["message"].text();
    outcome_ = free_failure(codex_failure(message), std::string(message));
    if (tool_calls_ > 0) outcome_->usage.reset();
  }
}

}  // namespace kevo::models
