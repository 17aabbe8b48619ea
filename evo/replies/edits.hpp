// SEARCH/REPLACE edits.
#pragma once

#include <string_view>

#include "evo/replies/answer.hpp"
#include "evo/replies/reply_parser.hpp"

namespace kevo::replies {

bool has_edits(const Lines& lines);

/// Applies every edit in `lines`, each to the result of those before it, or none of them.
ParsedCode apply_edits(const Lines& lines, std::string_view parent);

}  // namespace kevo::replies
