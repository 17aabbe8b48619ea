#pragma once

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// `[baseline]` and `[[baselines]]`, for a problem that has its files and cases.
void parse_baselines(const Setting& file, Problem& problem);

}  // namespace kevo
