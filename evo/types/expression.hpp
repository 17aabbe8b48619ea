#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// Evaluates integers, dims, `+ - * / %` and parentheses, as C++ would. Throws Error on bad syntax,
/// an unknown name, division by zero or overflow.
std::int64_t evaluate(std::string_view expression, const DimValues& dims);

std::vector<std::int64_t> extents_of(const Tensor& tensor, const DimValues& dims);

/// In elements: its own, or those of a dense tensor.
std::vector<std::int64_t> strides_of(const Tensor& tensor, const DimValues& dims);

/// Throws Error if an extent is not positive or the product overflows.
std::int64_t element_count(const Tensor& tensor, const DimValues& dims);

}  // namespace kevo
