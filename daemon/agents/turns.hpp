// The rules of a conversation: what a turn asks for, and when its branch ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/agents/text_form.hpp"
#include "evo/types/problem.hpp"

namespace kevo::agents {

using Turns = std::vector<Reply>;

/// The table's tools, and the one that only a conversation has.
ToolList with_give_up(ToolList tools);

/// Finds the calls in a model's turn, and answers those that need no tool. A whole kernel in a
/// turn with no call counts as submitted. Doing it again changes nothing.
void read_turn(Reply& turn, const ToolList& tools, std::string_view parent_source, Target target);

/// The call's arguments, with the kernel `last` replaced by the latest kernel in `turns`.
std::string resolved_arguments(const AgentCall& call, const Turns& turns, const Id& parent);

/// For turns whose calls all have results. If the branch ends here: the last turn as the search
/// takes it, with what was learned as its text.
std::optional<Reply> closing_reply(const Turns& turns, int max_turns);

/// What the model is told after a turn that does not end the branch.
std::string note_after(const Reply& turn, int max_turns);

}  // namespace kevo::agents
