#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kevo {

std::string_view trim(std::string_view text);

/// Keeps empty pieces, so there is always one more piece than separators.
std::vector<std::string_view> split(std::string_view text, char separator);

bool is_identifier_character(char c);
bool is_identifier(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether `word` stands in `text` as a whole identifier.
bool mentions(std::string_view text, std::string_view word);

/// At most `limit` bytes of `text`, cut between UTF-8 characters, then "..." if any was cut.
std::string shortened(std::string_view text, std::size_t limit);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

}  // namespace kevo
