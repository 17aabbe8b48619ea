#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace kevo {

using Fields = std::map<std::string, std::string, std::less<>>;

/// Replaces `{{name}}` by that field, and keeps the text from `{{#name}}` to `{{/name}}` only if
/// the field is not empty; `{{^name}}` opens the opposite. Other braces are plain text, and so is
/// all that a field holds. Throws Error, naming `file`, on an unknown field or an unbalanced
/// section.
std::string render(std::string_view text, const Fields& fields, std::string_view file);

}  // namespace kevo
