// Rewrites a reference's assembly so that each fp64 product and quotient comes out a little larger,
// by an amount of its own. Comparing its outputs with the truth shows which of them are differences
// of much larger terms. None comes out smaller, so that an index cut from a product stays the same.
#pragma once

#include <string>
#include <string_view>

namespace kevo::gpu {

/// For g++'s scalar x86-64 code. Other code is left as it is.
std::string perturb_x86_products(std::string_view assembly);

std::string perturb_ptx_products(std::string_view ptx);

}  // namespace kevo::gpu
