// The user's own files as a model is shown them: fenced, named, and bounded in size.
#pragma once

#include <string>

#include "evo/types/problem.hpp"

namespace kevo {

/// Whether the baseline has a kernel of its own, and does not only call a library.
bool has_portable_baseline(const Problem& problem);

/// The baseline's glue, sources and own headers; empty if there is no such baseline.
std::string baseline_listing(const Problem& problem);

/// What says which result is right: the reference, the Python files, or the baseline.
std::string definition_listing(const Problem& problem);

/// `inputs.cpp` with its own headers, and `inputs.py`; empty if there is neither.
std::string inputs_listing(const Problem& problem);

/// What each header folder offers, and the text of the headers that are in the problem's own
/// folder.
std::string headers_listing(const Problem& problem);

}  // namespace kevo
