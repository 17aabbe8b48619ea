#include "daemon/models/wire/draft.hpp"

#include <algorithm>
#include <initializer_list>

#include "evo/replies/answer.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::models {

Result result_of_reason(std::string_view reason, std::string_view text) {
  const std::string lower = replies::lowercase(reason);
  // By prefix, as Gemini appends the cause: "content_filter: RECITATION".
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names,
                               [&](std::string_view name) { return lower.starts_with(name); });
  };
  if (is_one_of({"stop", "end", "eos"})) return Result::complete;
  if (is_one_of({"length", "max_tokens", "max_output_tokens"})) return Result::truncated;
  if (is_one_of({"model_context_window_exceeded", "model_length"})) return Result::interrupted;
  if (is_one_of({"content_filter", "refusal", "safety", "recitation", "prohibited_content",
                 "blocklist", "sensitive"})) {
    return Result::refused;
  }
  if (is_one_of({"error", "abort", "insufficient_system_resource", "network_error"})) {
    return Result::transient;
  }
  // Text that is paid for goes to the reply parser, which can tell whether it is whole.
  if (!text.empty()) return Result::complete;
  return is_one_of({"tool_", "function_call", "pause_turn"}) ? Result::rejected : Result::transient;
}

Json add_call(Outcome& outcome, std::string_view id, std::string_view tool,
              std::string_view arguments) {
  if (trim(arguments).empty()) arguments = "{}";
  outcome.calls.push_back(
      {.id = id.empty() ? "call_" + std::to_string(outcome.calls.size()) : std::string(id),
       .tool = std::string(tool),
       .arguments = std::string(arguments)});
  const Node parsed = Node::parse(arguments);
  return parsed.is_object() ? parsed.copy() : Json::object();
}

}  // namespace kevo::models
