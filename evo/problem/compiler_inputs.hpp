#pragma once

#include <set>
#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// The hashes of the sources and headers that building `baseline` and `inputs.cpp` reads, on this
/// machine, besides the folder's files in `counted`: those outside the folder, and those that a
/// flag, a macro or an outside header names. It follows an `#include` whatever `#if` surrounds it,
/// and leaves out libraries and the compiler's own headers. Throws Error past 64 MiB.
std::string hash_further_inputs(const Problem& problem, const BaselineSettings& baseline,
                                const std::set<std::string>& counted);

/// The folder's own files that those builds read.
std::vector<std::string> inside_inputs(const Problem& problem, const BaselineSettings& baseline);

}  // namespace kevo
