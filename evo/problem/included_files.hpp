#pragma once

#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// Those of `roots` that are among `files` and then, going by file names alone, the files that
/// they include: the nearest first, and each once.
std::vector<std::string> with_included_files(const std::vector<std::string>& roots,
                                             const Files& files);

}  // namespace kevo
