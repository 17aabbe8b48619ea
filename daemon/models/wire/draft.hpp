#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/models/outcome.hpp"
#include "daemon/models/wire/document.hpp"

namespace kevo::models {

/// A content block, a tool call or an output item, which a stream may bring in pieces.
struct Part {
  std::int64_t index = 0;  ///< As the stream numbers it.
  Node start;
  std::map<std::string, std::string>
      texts;   ///< The pieces joined, by the member that brought them.
  Node extra;  ///< A signature that came with a call.
};

/// An answer so far.
struct Draft {
  std::string text;
  std::optional<Result> result;  ///< From the stop reason, without which no answer is whole.
  std::string detail;
  Usage usage;
  bool usage_final = false;  ///< `usage` counts all of the output.
  bool begun = false;        ///< The model may have written something, if only reasoning.
  bool over = false;         ///< Nothing further matters.
  Node error;
  std::vector<Part> parts;
  /// Chat Completions only: the reasoning as text, by member, and as OpenRouter's items.
  std::map<std::string, std::string> reasoning;
  std::vector<Part> reasoning_details;
};

/// The meaning of a finish or stop reason of any API, for an answer with this text.
Result result_of_reason(std::string_view reason, std::string_view text);

// Each takes one event of a stream, or a whole answer that was not streamed.
void read_chat_completion(const Node& event, Draft& draft);
void read_openai_response(const Node& event, Draft& draft);
void read_anthropic_message(const Node& event, Draft& draft);

// Each gives a whole answer's tool calls to the outcome, and returns the answer as its API wants it
// back in the next request.
nlohmann::json replay_of_chat_completion(const Draft& draft, Outcome& outcome);
nlohmann::json replay_of_openai_response(const Draft& draft, Outcome& outcome);
nlohmann::json replay_of_anthropic_message(const Draft& draft, Outcome& outcome);

/// Adds a call to the outcome, with an id if the server gave none. Returns its arguments as they
/// may be sent back: servers refuse a history with broken JSON.
nlohmann::json add_call(Outcome& outcome, std::string_view id, std::string_view tool,
                        std::string_view arguments);

}  // namespace kevo::models
