#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kevo::replies {

/// Views into a text, without their line ends.
using Lines = std::vector<std::string_view>;

/// Accepts LF and CRLF. A final line end starts no further line.
Lines lines_of(std::string_view text);

/// Ends every line with LF.
std::string joined(const Lines& lines);

/// The reply without the reasoning that a model left in its text, with LF line ends, and with plain
/// spaces for no-break ones. Empty if the reasoning never ends.
std::string answer_in(std::string_view reply);

std::string lowercase(std::string_view text);

}  // namespace kevo::replies
