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

/// What follows the reasoning that local servers leave in the text; empty if that never ends.
std::string_view answer_in(std::string_view reply);

std::string lowercase(std::string_view text);

}  // namespace kevo::replies
