// A call's tensors as the dispatcher's C++ for `prelude/overlap.h`.
#pragma once

#include "evo/types/problem.hpp"

namespace kevo {

/// `regions` and `constant_regions`: elements of an array of Region, for the Call `a`. `axes` and
/// `constant_axes`: the declarations that they need.
Files region_values(const Problem& problem);

}  // namespace kevo
