#pragma once

#include "evo/types/environment.hpp"

namespace kevo {

/// Throws Error, with the fix, if the compiler does not know the GPU, or the driver cannot load
/// what the compiler makes.
void require_matching_cuda(const Environment& where);

}  // namespace kevo
