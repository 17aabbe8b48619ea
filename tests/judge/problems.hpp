// The problems that the judge's tests use.
#pragma once

#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo::test {

/// y = 2x, on f32 tensors of N elements: 1000, unless `dim` says otherwise.
Problem doubling(Target target, const std::string& dim = "1000");

/// y = alpha * x + y, in place, with a dynamic N from 8 to 4096 and alpha from 1 to 3.
Problem axpy(Target target, const std::string& element_type);

std::vector<Problem> built_in_problems(Target target);

std::vector<std::string> seeds_of(const Problem& problem);

}  // namespace kevo::test
