// Leads from a kernel's instructions to its source. `assembly` is as gpu::Compiled describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kevo {

/// For a row of the assembly that holds an instruction.
int line_of_row(std::string_view row);

/// The source line of each of the function's instructions; 0 where it is not known.
std::vector<int> source_lines_of(std::string_view assembly, const std::string& function);

/// Rewrites each place that compute-sanitizer names, such as `_Z4ring4Args+0x1ac0`, as its line and
/// that line's text. A place that is not in the assembly keeps its offset.
std::string with_source_lines(std::string_view findings, std::string_view assembly,
                              std::string_view source);

}  // namespace kevo
