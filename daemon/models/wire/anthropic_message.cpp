#include "daemon/models/wire/draft.hpp"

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

}  // namespace

void read_anthropic_message(const Node& event, Draft& draft) {
  const std::string_view type = event["type"].text();
  if (type == "message_start") {
    read_usage(event["message"]["usage"], draft.usage);
  } else if (type == "content_block_start") {
    read_block(event["content_block"], draft);
  } else if (type == "content_block_delta") {
    read_block(event["delta"], draft);
  } else if (type == "message_delta") {
    read_ending(event["delta"], event["usage"], draft);
  } else if (event["content"].exists()) {
    for (const Node& block : event["content"].items()) read_block(block, draft);
    read_ending(event, event["usage"], draft);
  }
}

}  // namespace kevo::models
