// Turns a model's text into ideas or source. Any bytes are acceptable input: nothing here throws.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evo/types/idea.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

struct ProposedIdea {
  std::string text;
  std::optional<Category> category;  ///< From a leading tag such as "[memory]".
};

/// The items of a numbered or bulleted list, each with its continuation lines. Of several lists,
/// those whose items have tags, or else the longest.
std::vector<ProposedIdea> parse_ideas(std::string_view reply);

/// Exactly one member is set.
struct ParsedCode {
  std::string source;
  std::string fault;  ///< Why there is no source, worded so that the model can fix it.
};

/// A fenced block or a bare file that defines the target's entry point, or SEARCH/REPLACE edits to
/// `parent`.
ParsedCode parse_code(std::string_view reply, std::string_view parent, Target target);

}  // namespace kevo
