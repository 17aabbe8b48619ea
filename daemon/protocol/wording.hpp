// How kevo and kevod put things to people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "evo/vocabulary/id.hpp"

namespace kevo {

/// Without escape sequences, control characters but tab and newline, or invalid UTF-8.
std::string printable(std::string_view text);

/// The first line that is not blank, cut to `limit` bytes.
std::string headline(std::string_view text, std::size_t limit);

/// "41.3 us", "1.27 ms", "2.05 s"
std::string time_text(double ms);

/// "45s", "3m 20s", "8h 05m"
std::string span_text(double seconds);

/// "1 kernel", "2 kernels"
std::string counted(std::int64_t count, std::string_view noun);

std::string short_id(const Id& id);

/// The names that `typed` may have been meant as, the likeliest first.
std::vector<std::string> near_names(std::string_view typed, const std::vector<std::string>& names);

}  // namespace kevo
