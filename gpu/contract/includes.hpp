// The `#include` lines that stand at the top of a unit: before the dims' and knobs' macros, and
// outside an export's namespace.
#pragma once

#include <string>
#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo {

/// Where a build and an export keep the headers of `header_files`.
inline constexpr const char* include_folder = "include";

/// The library's and the problem's headers that `source` needs, by their paths under that folder.
Files header_files(const Problem& problem, std::string_view source);

/// For what `code` uses without including it. Each costs compile time, so they are not all given to
/// every kernel.
std::string implied_includes(Target target, std::string_view code);

/// Those, and the source's own includes, whose guards then make the originals do nothing. Each of
/// its own has the macros and conditions that it has in place. `constants` are the names, besides
/// macros, that a condition may test.
std::string leading_includes(Target target, std::string_view preamble, std::string_view source,
                             const DimValues& constants = {});

}  // namespace kevo
