#pragma once

#include <optional>
#include <string>

#include "daemon/models/outcome.hpp"
#include "daemon/models/wire/document.hpp"

namespace kevo::models {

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
};

/// The meaning of a finish or stop reason of any API, for an answer with this text.
Result result_of_reason(std::string_view reason, std::string_view text);

// Each takes one event of a stream, or a whole answer that was not streamed.
void read_chat_completion(const Node& event, Draft& draft);
void read_openai_response(const Node& event, Draft& draft);
void read_anthropic_message(const Node& event, Draft& draft);

}  // namespace kevo::models
