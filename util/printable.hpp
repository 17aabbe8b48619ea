#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace kevo {

/// Without escape sequences, control characters but tab and newline, invalid UTF-8, or the marks
/// that reorder a line.
std::string printable(std::string_view text);

/// The first line, counted from 1, from which `printable` drops more than the CR of a CRLF.
std::optional<std::size_t> first_unprintable_line(std::string_view text);

}  // namespace kevo
