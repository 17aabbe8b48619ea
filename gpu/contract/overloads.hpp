#pragma once

#include <string>
#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo {

/// A `using` line for each built-in function that the source overloads, such as atomicMax for
/// float. Inside an export's namespace the overload would hide the built-in, and could take its
/// calls without a word.
std::string overloaded_built_ins(Target target, std::string_view source);

}  // namespace kevo
