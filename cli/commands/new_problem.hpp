#pragma once

#include <filesystem>

#include "evo/types/problem.hpp"

namespace kevo::cli {

/// Copies one of the installed templates to `folder`, whose last part names the problem. Throws
/// Error, having written nothing, if the folder is in use or that is no name.
Problem write_new_problem(const std::filesystem::path& folder, Target target, bool wraps_baseline);

}  // namespace kevo::cli
