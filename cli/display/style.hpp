// Styles travel inside ordinary strings, as bytes that UTF-8 never uses. All that kevod sends is
// valid UTF-8, so no text of a model can pose as one. `print` turns them into colours or drops
// them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kevo::cli {

enum class Style { plain, strong, faint, good, doubtful, bad, accent };

std::string styled(Style style, std::string_view text);

/// Printable text, whose only escape sequences are the styles', and none without `colour`.
std::string rendered(std::string_view text, bool colour);

/// Printable, with its styles, and with spaces for tabs and newlines. The rest expect such a line.
std::string one_line(std::string_view text);

/// In a terminal's columns.
std::size_t width_of(std::string_view line);

/// Ends in "..." if it was wider than `width`.
std::string cut(std::string_view line, std::size_t width);

/// Broken at spaces, and inside a word only if that fills a line.
std::vector<std::string> wrapped(std::string_view line, std::size_t width);

/// A character for each value, on a scale from 0 to the largest.
std::string sparkline(const std::vector<double>& values);

/// A bar of `width` characters, filled to `share`.
std::string progress_bar(double share, std::size_t width);

}  // namespace kevo::cli
