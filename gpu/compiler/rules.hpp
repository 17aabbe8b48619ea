// Rules that a kernel's text must obey, most of them the problem's own. All these throw Fault.
#pragma once

#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo::gpu {

/// Comments do not count.
void refuse_forbidden_words(const Rules& rules, std::string_view source);

/// An export puts the kernel in a namespace, where it could not add to the library's.
void refuse_kevos_namespace(std::string_view source);

/// Their order, and so the rounding of their sum, is up to the GPU.
void refuse_floating_atomics(std::string_view ptx);

}  // namespace kevo::gpu
