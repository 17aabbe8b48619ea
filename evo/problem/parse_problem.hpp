#pragma once

#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo {

/// Reads and validates a problem folder's files. Throws Error with the file, the line and the fix;
/// `folder` is only for those messages.
Problem parse_problem(Files files, std::string_view folder);

}  // namespace kevo
