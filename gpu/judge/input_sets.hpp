// Which input sets each stage of the judge uses.
#pragma once

#include "gpu/judge/families.hpp"

namespace kevo::gpu {

/// From the system's source of randomness: a kernel must not be able to know its inputs.
std::uint64_t fresh_seed();

/// Normal inputs at each of the problem's cases: what is timed.
std::vector<InputSet> timed_sets(const Problem& problem, std::uint64_t seed);

/// The input set, and `count - 1` more like it with other values.
std::vector<InputSet> batch_of(const InputSet& set, int count);

/// What every kernel must pass besides the timed input sets. `extra` holds input sets' names.
std::vector<InputSet> screening_sets(const Problem& problem, const std::vector<std::string>& extra,
                                     std::uint64_t seed);

/// A case for each plan that the program makes at some size, and at none of the problem's cases.
/// Throws Fault.
std::vector<Case> other_plans(const Problem& problem, Program& program, std::uint64_t seed);

/// What a new source must pass as well: normal inputs at many sizes, and every family once for each
/// of its plans, at a small size. Throws Fault.
std::vector<InputSet> new_source_sets(const Problem& problem, Program& program, std::uint64_t seed);

/// All but the timed ones: every family at each case and at `more_cases`, and many other sizes.
std::vector<InputSet> confirmation_sets(const Problem& problem, std::uint64_t seed,
                                        const std::vector<Case>& more_cases = {});

}  // namespace kevo::gpu
