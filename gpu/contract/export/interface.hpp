// An export's C functions, as the text that the templates need.
#pragma once

#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// The inputs, then the outputs.
std::vector<Tensor> exported_tensors(const Problem& problem);

/// Names, parameter lists and remarks: all that depends on the problem alone.
Files interface_values(const Problem& problem);

}  // namespace kevo
