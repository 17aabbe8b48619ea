#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// Evaluates integers, dims, `+ - * / %` and parentheses, as C++ would. Throws Error on bad syntax,
/// an unknown name, division by zero or overflow.
std::int64_t evaluate(std::string_view expression, const DimValues& dims);

/// The dim as the values of the dims before it narrow it. `min` may then exceed `max`.
Dim narrowed(const Dim& dim, const DimValues& dims);

/// Every mix of the dims' smallest and largest values. The first has all the largest.
std::vector<DimValues> corners_of(const std::vector<Dim>& dims);

/// Those at which the problem's tensors are largest and smallest: the corners, or with `only_cases`
/// the cases.
std::vector<DimValues> extreme_sizes(const Problem& problem);

/// "1 to 4096, a multiple of 8, at least S"
std::string describe_sizes(const Dim& dim);

/// For an input that has a range.
Range range_at(const Tensor& input, const DimValues& dims);

std::vector<std::int64_t> extents_of(const Tensor& tensor, const DimValues& dims);

/// In elements: its own, or those of a dense tensor.
std::vector<std::int64_t> strides_of(const Tensor& tensor, const DimValues& dims);

/// Throws Error if an extent is not positive or the product overflows.
std::int64_t element_count(const Tensor& tensor, const DimValues& dims);

/// Each input read once and each output written once.
double bytes_moved(const Problem& problem, const Case& values);

/// 0 if the problem does not say.
double flops_of(const Problem& problem, const Case& values);

}  // namespace kevo
