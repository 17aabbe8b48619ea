#pragma once

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// Reads the inputs' `file` and the cases' `files`. Moves the data files that they name from
/// `files` to `data`, and drops the others. Throws Error if one is missing or does not fit.
void take_data_files(const Setting& file, Problem& problem);

}  // namespace kevo
