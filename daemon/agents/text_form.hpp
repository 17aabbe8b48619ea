// Tool calls as plain text, for the exchange and for programs. docs/agents.md has the form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/protocol/tools.hpp"
#include "evo/types/prompt.hpp"

namespace kevo::agents {

using ToolList = std::vector<api::ToolInfo>;

/// Tells a model the form, and lists the tools.
std::string text_form_guide(const ToolList& tools);

struct TextTurn {
  std::string prose;
  /// One that is malformed already has its result: an error that says what to change.
  std::vector<AgentCall> calls;
};

/// Any bytes are acceptable input: it never throws.
TextTurn read_calls(std::string_view text, const ToolList& tools);

/// As a model would have written it. Without `with_code`, a source or edits are only mentioned.
std::string call_text(const AgentCall& call, bool with_code = true);

}  // namespace kevo::agents
