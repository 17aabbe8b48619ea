// An export as a pybind11 module, for a harness that builds with torch.utils.cpp_extension.
#pragma once

#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// Its function `run` takes `arguments`, which name the inputs and scalars, and then the outputs to
/// write. It takes the `boxed` inputs as numbers. Throws Error for a problem with strides,
/// constants or inputs that are updated in place.
std::string torch_extension_source(const Problem& problem,
                                   const std::vector<std::string>& arguments,
                                   const std::vector<std::string>& boxed);

}  // namespace kevo
