#include <algorithm>

#include "daemon/models/wire/draft.hpp"
#include "util/json_codec.hpp"

namespace kevo::models {
namespace {

void overwrite(std::int64_t& count, const Node& value) {
  if (value.exists()) count = value.count();
}

/// The counts are cumulative, and `input_tokens` leaves out the cache's.
void read_usage(const Node& counts, Usage& usage) {
  std::int64_t uncached = usage.input - usage.cache_reads - usage.cache_writes;
  overwrite(uncached, counts["input_tokens"]);
  overwrite(usage.cache_reads, counts["cache_read_input_tokens"]);
  overwrite(usage.cache_writes, counts["cache_creation_input_tokens"]);
  overwrite(usage.output, counts["output_tokens"]);
  usage.input = uncached + usage.cache_reads + usage.cache_writes;
}

void read_ending(const Node& ending, const Node& counts, Draft& draft) {
  read_usage(counts, draft.usage);
  const std::string_view reason = ending["stop_reason"].text();
  if (reason.empty()) return;
  draft.result = result_of_reason(reason, draft.text);
  draft.detail = "the stop reason is " + std::string(reason);
  const std::string_view category = ending["stop_details"]["category"].text();
  if (!category.empty()) draft.detail += ", category " + std::string(category);
  draft.usage_final = counts["output_tokens"].exists();
  draft.over = true;
}

void read_block(const Node& block, Draft& draft) {
  const std::string_view type = block["type"].text();
  if (type == "text" || type == "text_delta") draft.text += block["text"].text();
  draft.begun = true;
}

void start_block(const Node& block, std::int64_t index, Draft& draft) {
  read_block(block, draft);
  if (block.is_object()) draft.parts.push_back({.index = index, .start = block});
}

void extend_block(const Node& delta, std::int64_t index, Draft& draft) {
  read_block(delta, draft);
  const auto part = std::find_if(draft.parts.rbegin(), draft.parts.rend(),
                                 [&](const Part& each) { return each.index == index; });
  if (part == draft.parts.rend()) return;
  for (const char* member : {"text", "thinking", "signature", "partial_json"}) {
    if (!delta[member].text().empty()) part->texts[member] += delta[member].text();
  }
}

}  // namespace

void read_anthropic_message(const Node& event, Draft& draft) {
  const std::string_view type = event["type"].text();
  if (type == "message_start") {
    read_usage(event["message"]["usage"], draft.usage);
  } else if (type == "content_block_start") {
    start_block(event["content_block"], event["index"].count(), draft);
  } else if (type == "content_block_delta") {
    extend_block(event["delta"], event["index"].count(), draft);
  } else if (type == "message_delta") {
    read_ending(event["delta"], event["usage"], draft);
  } else if (event["content"].exists()) {
    for (const Node& block : event["content"].items()) start_block(block, 0, draft);
    read_ending(event, event["usage"], draft);
  }
}

Json replay_of_anthropic_message(const Draft& draft, Outcome& outcome) {
  Json blocks = Json::array();
  for (const Part& part : draft.parts) {
    Json block = part.start.copy();
    for (const auto& [member, text] : part.texts) {
      block[member] = std::string(part.start[member].text()) + text;
    }
    const std::string_view type = part.start["type"].text();
    if (type == "tool_use") {
      const auto streamed = part.texts.find("partial_json");
      block["input"] = add_call(
          outcome, part.start["id"].text(), part.start["name"].text(),
          streamed != part.texts.end() ? streamed->second : to_text(part.start["input"].copy()));
      block["id"] = outcome.calls.back().id;
      block.erase("partial_json");
    }
    // The API sends empty text blocks, but does not take them.
    if (type != "text" || part.texts.contains("text") || !part.start["text"].text().empty()) {
      blocks.push_back(std::move(block));
    }
  }
  return blocks;
}

}  // namespace kevo::models
