// A call's tensors as the dispatcher's C++ for `prelude/overlap.h`.
#pragma once

#include "evo/types/problem.hpp"

namespace kevo {

/// An expression over the dims, computed in 64 bits.
std::string expression_code(const Problem& problem, const std::string& expression);

/// `regions` and `constant_regions`: elements of an array of Region, for the Call `a`. `axes` and
/// `constant_axes`: the declarations that they need.
Files region_values(const Problem& problem);

}  // namespace kevo
