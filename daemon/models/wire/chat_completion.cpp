#include <algorithm>

#include "daemon/models/wire/draft.hpp"
#include "util/json_codec.hpp"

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

/// Gemini gives every call the same index or none, so another id also means another call.
void read_call_piece(const Node& piece, Draft& draft) {
  const std::string_view id = piece["id"].text();
  const std::string_view name = piece["function"]["name"].text();
  const std::int64_t index = piece["index"].count();
  auto call = std::find_if(draft.parts.rbegin(), draft.parts.rend(),
                           [&](const Part& each) { return each.index == index; });
  const bool is_next = id.empty() ? !name.empty() && !piece["index"].exists()
                                  : call != draft.parts.rend() && call->start["id"].text() != id;
  if (call == draft.parts.rend() || is_next) {
    draft.parts.push_back({.index = index, .start = piece, .texts = {{"name", ""}}});
    call = draft.parts.rbegin();
  }
  if (!name.empty()) call->texts["name"] = name;
  const Node arguments = piece["function"]["arguments"];
  call->texts["arguments"] +=
      arguments.is_object() ? to_text(arguments.copy()) : std::string(arguments.text());
  if (piece["extra_content"].exists()) call->extra = piece["extra_content"];
}

/// A signature covers the whole text, so the pieces of one item must be joined again.
void read_reasoning_piece(const Node& piece, std::vector<Part>& items) {
  const std::string_view type = piece["type"].text();
  if (type.empty()) return;
  if (items.empty() || type == "reasoning.encrypted" || items.back().start["type"].text() != type ||
      items.back().index != piece["index"].count()) {
    items.push_back({.index = piece["index"].count(), .start = piece});
  }
  for (const char* member : {"text", "summary", "signature"}) {
    if (piece[member].exists()) items.back().texts[member] += piece[member].text();
  }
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
  for (const Node& piece : message["tool_calls"].items()) read_call_piece(piece, draft);
  for (const char* member : {"reasoning_content", "reasoning"}) {
    if (message[member].exists()) draft.reasoning[member] += message[member].text();
  }
  for (const Node& piece : message["reasoning_details"].items()) {
    read_reasoning_piece(piece, draft.reasoning_details);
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

Json replay_of_chat_completion(const Draft& draft, Outcome& outcome) {
  Json message{{"role", "assistant"}, {"content", draft.text.empty() ? Json() : Json(draft.text)}};
  for (const auto& [member, text] : draft.reasoning) message[member] = text;
  for (const Part& part : draft.reasoning_details) {
    Json item = part.start.copy();
    for (const auto& [member, text] : part.texts) item[member] = text;
    message["reasoning_details"].push_back(std::move(item));
  }
  for (const Part& part : draft.parts) {
    const std::string& name = part.texts.at("name");
    const Json arguments =
        add_call(outcome, part.start["id"].text(), name, part.texts.at("arguments"));
    Json call{{"id", outcome.calls.back().id},
              {"type", "function"},
              {"function", Json{{"name", name}, {"arguments", to_text(arguments)}}}};
    if (part.extra.exists()) call["extra_content"] = part.extra.copy();
    message["tool_calls"].push_back(std::move(call));
  }
  return message;
}

}  // namespace kevo::models
