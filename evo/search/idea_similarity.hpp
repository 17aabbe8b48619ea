// What can be told of an idea from its words alone.
#pragma once

#include <string_view>

#include "evo/types/idea.hpp"

namespace kevo {

/// Whether one says what the other does, allowing for word order, endings, filler and synonyms.
bool is_rewording(std::string_view first, std::string_view second);

/// For an idea that came without a tag.
Category guess_category(std::string_view text);

}  // namespace kevo
