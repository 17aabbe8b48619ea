#include "daemon/models/wire/draft.hpp"
#include "util/json_codec.hpp"

namespace kevo::models {
namespace {

Usage usage_in(const Node& usage) {
  const Node details = usage["input_tokens_details"];
  return {.input = usage["input_tokens"].count(),
          .cache_reads = details["cached_tokens"].count(),
          .cache_writes = details["cache_write_tokens"].count(),
          .output = usage["output_tokens"].count()};
}

void read_output(const Node& output, Draft& draft) {
  for (const Node& item : output.items()) {
    if (item.is_object()) draft.parts.push_back({.start = item});
    if (item["type"].text() != "message") continue;
    for (const Node& part : item["content"].items()) {
      if (part["type"].text() == "output_text") draft.text += part["text"].text();
      if (part["type"].text() == "refusal") {
        draft.result = Result::refused;
        draft.detail = part["refusal"].text();
      }
    }
  }
}

}  // namespace

// The last event of a stream repeats the whole response, so the deltas are not needed.
void read_openai_response(const Node& event, Draft& draft) {
  const std::string_view type = event["type"].text();
  if (type == "error" && !draft.error.exists()) draft.error = event;
  draft.begun |= type.starts_with("response.output");

  const Node response = event["response"].exists() ? event["response"] : event;
  const std::string_view status = response["status"].text();
  if (status == "completed") {
    draft.result = Result::complete;
  } else if (status == "incomplete") {
    const std::string_view reason = response["incomplete_details"]["reason"].text();
    const Result named = result_of_reason(reason, "");
    draft.result =
        named == Result::refused || named == Result::truncated ? named : Result::interrupted;
    draft.detail = "the response is incomplete: " + std::string(reason);
  } else if (status == "failed") {
    draft.error = response["error"].exists() ? response["error"] : response;
  } else {
    return;
  }
  read_output(response["output"], draft);
  draft.usage = usage_in(response["usage"]);
  draft.usage_final = draft.usage.input + draft.usage.output > 0;
  draft.over = true;
}

Json replay_of_openai_response(const Draft& draft, Outcome& outcome) {
  Json items = Json::array();
  for (const Part& part : draft.parts) {
    const Node& item = part.start;
    const std::string_view type = item["type"].text();
    // The server would look it up by its id, and has stored nothing.
    if (type == "reasoning" && item["encrypted_content"].text().empty() &&
        !item["content"].first().exists()) {
      continue;
    }
    items.push_back(item.copy());
    if (type != "function_call") continue;
    const Json arguments =
        add_call(outcome, item["call_id"].text(), item["name"].text(), item["arguments"].text());
    if (arguments.empty()) items.back()["arguments"] = "{}";
    items.back()["call_id"] = outcome.calls.back().id;
  }
  return items;
}

}  // namespace kevo::models
