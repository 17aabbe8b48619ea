#include <algorithm>

#include "daemon/models/wire/draft.hpp"

namespace kevo::models {
namespace {

Usage chat_usage_in(const Node& usage) {
  const Node details = usage["prompt_tokens_details"];
  const std::int64_t input = usage["prompt_tokens"].count();
  return {
      .input = input,
      .cache_reads =
          std::max(details["cached_tokens"].count(), usage["prompt_cache_hit_tokens"].count()),
      .cache_writes = details["cache_write_tokens"].count(),
      // Gemini counts its thinking in the total only.
      .output = std::max(usage["completion_tokens"].count(), usage["total_tokens"].count() - input),
      .stated_usd = usage["cost"].number()};
}

}  // namespace

void read_chat_completion(const Node& event, Draft& draft) {
  const Node choice = event["choices"].first();
  const Node message = choice["delta"].exists() ? choice["delta"] : choice["message"];
  draft.begun |= choice.exists();
  draft.text += message["content"].text();
  for (const Node& part : message["content"].items()) {
    if (part["type"].text() == "text") draft.text += part["text"].text();
  }
  if (choice["error"].exists()) draft.error = choice["error"];
  if (!message["refusal"].text().empty()) {
    draft.result = Result::refused;
    draft.detail += message["refusal"].text();
  }
  const std::string_view reason = choice["finish_reason"].text();
  if (!reason.empty() && !draft.result) {
    draft.result = result_of_reason(reason, draft.text);
    draft.detail = "the finish reason is " + std::string(reason);
  }
  // Some servers repeat a running count: the last one holds, and only once the answer has ended.
  if (const Usage usage = chat_usage_in(event["usage"]); usage.input + usage.output > 0) {
    draft.usage = usage;
    draft.usage_final = draft.result.has_value();
  }
}

}  // namespace kevo::models
