// The sizes at which a problem runs.
#pragma once

#include <vector>

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// Reads `[[cases]]`, given the problem's signature. A dim that a case leaves out is at its
/// largest, and a scalar at the middle of its range.
void parse_cases(const Setting& file, Problem& problem);

/// For one of `[[cases]]`.
bool is_timed_case(const Setting& table);

/// Throws Error unless every shape, and `flops`, is positive and within bounds in every case and at
/// every corner of the dynamic dims that is judged.
void check_sizes(const Setting& file, const Problem& problem);

}  // namespace kevo
