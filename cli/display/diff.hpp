#pragma once

#include <string>
#include <string_view>

namespace kevo::cli {

/// The hunks of a unified diff, as `patch` takes them but without the two lines that name the
/// files. Empty if the texts are equal.
std::string unified_diff(std::string_view before, std::string_view after);

}  // namespace kevo::cli
