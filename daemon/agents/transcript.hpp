// A conversation as text, and cut to fit a model's window.
#pragma once

#include <cstdint>
#include <string>

#include "daemon/agents/turns.hpp"
#include "daemon/models/dialogue.hpp"

namespace kevo::agents {

/// The results that the turn's calls have so far, and its note.
std::string results_text(const Reply& turn);

/// All the turns as one reply: their text with the results, and the sum of their costs.
Reply transcript_of(const Turns& turns);

struct TurnRequest {
  Prompt prompt;
  Dialogue dialogue;
};

/// Asks for the turn after `turns` in about `max_tokens` at most. `form` names the HTTP API, or is
/// "text", and then the prompt's text holds everything.
///
/// Providers refuse signed reasoning once anything before it has changed. So turns that no longer
/// fit, or that the API cannot be given back, all become one summary at the end of the prompt.
/// Later requests repeat that summary, and add only the turns after it.
TurnRequest next_request(Prompt prompt, const Turns& turns, const ToolList& tools,
                         std::string_view form, std::int64_t max_tokens);

}  // namespace kevo::agents
