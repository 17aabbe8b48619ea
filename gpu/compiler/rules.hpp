// Enforces a problem's own rules on a kernel. Both functions throw Fault.
#pragma once

#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo::gpu {

/// Comments do not count.
void refuse_forbidden_words(const Rules& rules, std::string_view source);

/// Their order, and so the rounding of their sum, is up to the GPU.
void refuse_floating_atomics(std::string_view ptx);

}  // namespace kevo::gpu
