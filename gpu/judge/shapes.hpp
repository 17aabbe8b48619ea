// The values of dims and scalars at which a kernel is run.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo::gpu {

// These may repeat a case, and give none if the problem has no dynamic dim and no scalar.

/// Every dim and scalar at its low end, and at its high end; each dim at one end while the others
/// are at the other; and each scalar at values such as 0 and 1, for which kernels take shortcuts.
std::vector<Case> edge_cases(const Problem& problem);

/// Odd sizes, whole tiles, and mixes of both, with scalars drawn from their ranges.
std::vector<Case> inner_cases(const Problem& problem, std::uint64_t seed);

/// One odd size and one of whole tiles: the tail of a loop, and the path that has none.
std::vector<Case> odd_and_tiled_cases(const Problem& problem);

/// Those and the edges, where their dims are new and they are no larger than a timed case.
std::vector<Case> sanitized_cases(const Problem& problem);

/// A few edges and inner sizes.
std::vector<Case> screening_cases(const Problem& problem, std::uint64_t seed);

/// All edges and inner sizes, and each dim in turn at and beside each power of two: where a plan
/// may change.
std::vector<Case> surveyed_cases(const Problem& problem, std::uint64_t seed);

/// What a run writes: the inputs updated in place, then the outputs.
std::vector<Tensor> result_tensors(const Problem& problem);

/// The bytes of Args, with null pointers.
std::string pack_args(const Problem& problem, const Case& values);

/// "N=13, eps=0.001": the dynamic dims and scalars only.
std::string describe_case(const Problem& problem, const Case& values);

}  // namespace kevo::gpu
