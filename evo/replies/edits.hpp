// SEARCH/REPLACE edits.
#pragma once

#include <string_view>

#include "evo/replies/answer.hpp"
#include "evo/replies/reply_parser.hpp"

namespace kevo::replies {

struct Edit {
  Lines search;
  Lines replacement;
};

struct EditsInText {
  std::vector<Edit> edits;
  Lines others;  ///< The lines that belong to no edit.
};

bool has_edits(const Lines& lines);

/// Throws Error, worded for the model, if one is malformed.
EditsInText read_edits(const Lines& lines);

/// Whether the lines of `part` stand together in `whole`, ignoring whitespace.
bool quotes(std::string_view part, std::string_view whole);

/// Applies every edit in `lines`, each to the result of those before it, or none of them.
ParsedCode apply_edits(const Lines& lines, std::string_view parent);

/// One edit that came as two texts, of which `search` may also be part of a line. Throws Error,
/// worded for the model, which calls it edit `number`.
std::string apply_edit(std::string_view source, std::string_view search,
                       std::string_view replacement, std::size_t number);

}  // namespace kevo::replies
