// The client reads and writes JSON text only through these. It is built unoptimised, and if it
// instantiated the library's parser or printer, the linker would use that slow copy everywhere.
#pragma once

#include <string>
#include <string_view>

#include "util/json.hpp"

namespace kevo {

/// In ASCII, which keeps every control character escaped, so that `print` has nothing to remove.
/// An `indent` of -1 gives one line.
std::string json_text(const Json& json, int indent = 2);

/// Text that is not JSON throws, or without `throws` gives a discarded value.
Json parse_json(std::string_view text, bool throws = true);

}  // namespace kevo
