// The values of dims and scalars at which a kernel is run.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo::gpu {

/// The ends of the dynamic dims' ranges and `odd_count` odd sizes between them, with scalars drawn
/// from theirs. Empty if nothing is dynamic.
std::vector<Case> edge_cases(const Problem& problem, int odd_count, std::mt19937_64& random);

/// The bytes of Args, with null pointers.
std::string pack_args(const Problem& problem, const Case& values);

/// "N=13, eps=0.001": the dynamic dims and scalars only.
std::string describe_case(const Problem& problem, const Case& values);

/// Each input read once and each output written once.
double bytes_moved(const Problem& problem, const Case& values);

}  // namespace kevo::gpu
