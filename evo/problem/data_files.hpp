#pragma once

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// Moves the `.npy` files that inputs name from `files` to `data`, and drops the others. Throws
/// Error if one is missing or does not fit its input.
void take_data_files(const Setting& file, Problem& problem);

}  // namespace kevo
