// The sizes at which a problem runs.
#pragma once

#include <vector>

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// Reads `[[cases]]`, given the problem's signature. A dim that a case leaves out is at its
/// largest, and a scalar at the middle of its range.
std::vector<Case> parse_cases(const Setting& file, const Problem& problem);

/// Throws Error unless every shape, and `flops`, is positive and within bounds in every case and at
/// every corner of the dynamic dims.
void check_sizes(const Setting& file, const Problem& problem);

}  // namespace kevo
